//! Markdown as HTML that can't run, load or hide anything.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const LINK_SCHEMES: [&str; 4] = ["https://", "http://", "mailto:", "tel:"];

/// Raw HTML stays text, a line break stays one, and an image is a link to it.
pub fn html(markdown: &str) -> String {
    let mut are_links = Vec::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .filter_map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
            Event::SoftBreak => Some(Event::HardBreak),
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let is_link = link_type == pulldown_cmark::LinkType::Email
                    || LINK_SCHEMES.iter().any(|scheme| dest_url.to_ascii_lowercase().starts_with(scheme));
                are_links.push(is_link);
                is_link.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
            }
            Event::End(TagEnd::Link | TagEnd::Image) => are_links.pop()?.then_some(Event::End(TagEnd::Link)),
            other => Some(other),
        });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}
