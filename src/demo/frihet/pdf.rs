//! An invoice as a one-page PDF, plain but valid, so that a saved file opens.

use serde_json::Value;

use super::books::text;

pub(super) fn of_invoice(invoice: &Value) -> Vec<u8> {
    let mut lines = vec![
        format!("Invoice {}", text(&invoice["documentNumber"])),
        format!("To {}, issued {}", text(&invoice["clientName"]), text(&invoice["issueDate"])),
    ];
    let items = invoice["items"].as_array().into_iter().flatten();
    lines.extend(items.map(|item| {
        format!("{} x {} at {}", item["quantity"], text(&item["description"]), item["unitPrice"])
    }));
    lines.push(format!("Total {} EUR", invoice["total"]));

    let mut page = String::from("BT /F1 12 Tf 20 TL 60 800 Td\n");
    page.extend(lines.iter().map(|line| format!("({}) '\n", escape(line))));
    page += "ET";
    document(&[
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 4 0 R >> >> /Contents 5 0 R >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        &format!("<< /Length {} >>\nstream\n{page}\nendstream", page.len()),
    ])
}

fn escape(line: &str) -> String {
    let escape = |character: char| match character {
        '(' | ')' | '\\' | '\u{a0}'..='\u{ff}' => format!("\\{:03o}", u32::from(character)),
        ' '..='~' => character.to_string(),
        _ => "?".to_owned(),
    };
    line.chars().map(escape).collect()
}

fn document(objects: &[&str]) -> Vec<u8> {
    let size = objects.len() + 1;
    let mut file = String::from("%PDF-1.4\n");
    let mut index = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(objects) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let start = file.len();
    format!("{file}{index}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF\n").into_bytes()
}
