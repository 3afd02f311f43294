//! What Freshdesk does to the HTML of a body.

/// The body as it is kept: without comments, inside a `<div>`.
pub(super) fn stored(mut html: &str) -> String {
    let mut kept = String::from("<div>");
    while let Some((before, comment)) = html.split_once("<!--") {
        kept += before;
        html = comment.split_once("-->").map_or("", |(_, after)| after);
    }
    kept + html + "</div>"
}

/// Plain text as a stored body.
pub(super) fn from_text(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<div>{}</div>", escaped.replace('\n', "<br>"))
}

/// The text of a body, in which each line break has become one space.
pub(super) fn to_text(mut html: &str) -> String {
    let mut text = String::with_capacity(html.len());
    while let Some(start) = html.find(['<', '&']) {
        text += &html[..start];
        html = &html[start..];
        let (character, length) =
            tag(html).or_else(|| entity(html)).unwrap_or_else(|| (html.chars().next(), 1));
        text.extend(character);
        html = &html[length..];
    }
    (text + html).replace(['\r', '\n'], " ").trim().to_owned()
}

/// What a leading tag reads as, and its length.
fn tag(html: &str) -> Option<(Option<char>, usize)> {
    let rest = html.strip_prefix('<')?;
    if !rest.starts_with(|first: char| first == '/' || first.is_ascii_alphabetic()) {
        return None;
    }
    let (inside, _) = rest.split_once('>')?;
    let name = inside.split(' ').next()?.trim_end_matches('/').to_ascii_lowercase();
    let breaks_line = matches!(name.as_str(), "br" | "/p" | "/div" | "/li" | "/tr");
    Some((breaks_line.then_some(' '), inside.len() + 2))
}

/// What a leading entity reads as, and its length.
fn entity(html: &str) -> Option<(Option<char>, usize)> {
    let rest = html.strip_prefix('&')?;
    let name = &rest[..rest.bytes().take(10).position(|byte| byte == b';')?];
    let character = match name {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => '\u{a0}',
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(hex) => u32::from_str_radix(hex, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((Some(character), name.len() + 2))
}
