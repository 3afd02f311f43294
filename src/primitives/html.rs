//! Text into HTML so that it stays text, and HTML back into text.

use html2text::render::TrivialDecorator;

use super::{Group, pure};

pub const GROUP: Group = Group {
    topic: "html",
    title: "HTML",
    in_eval: true,
    primitives: &[
        pure("(nlk:html-escape text)", "The text, safe inside an element or a quoted attribute.", |args| {
            Ok(escape(args.text(0)?).into())
        }),
        pure("(nlk:text->html text)", "The text escaped, with each line break as `<br>`.", |args| {
            Ok(escape(args.text(0)?).replace("\r\n", "\n").replace(['\n', '\r'], "<br>").into())
        }),
        pure("(nlk:html->text html)", "What the HTML reads as.", |args| {
            let html = args.text(0)?;
            let reader = html2text::config::with_decorator(TrivialDecorator::new())
                .raw_mode(true)
                .allow_width_overflow();
            let text = reader
                .string_from_read(html.as_bytes(), html.len().max(80))
                .map_err(|error| error.to_string())?;
            Ok(text.trim().into())
        }),
    ],
};

fn escape(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")]
        .into_iter()
        .fold(text.to_owned(), |text, (character, entity)| text.replace(character, entity))
}
