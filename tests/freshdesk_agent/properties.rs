//! Seeded properties of the citation check and of query building, through the real binary.
//!
//! Each runs one batch of cases, or batches for as long as `CELLSH_FUZZ_SECONDS` says.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use regex::Regex;

use super::INVENTED;
use crate::support::{Scripted, Step, World, decoding, draw, ticket};

fn in_batches<T: std::fmt::Debug>(size: usize, strategy: impl Strategy<Value = T>, check: impl Fn(&[T])) {
    let seconds = std::env::var("CELLSH_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (mut runner, began, mut count) = (TestRunner::deterministic(), Instant::now(), 0);
    while count == 0 || began.elapsed().as_secs() < seconds {
        check(&draw(&mut runner, &strategy, size));
        count += size;
    }
    println!("{count} cases");
}

/// In a text, `@` stands for a ticket's number.
const KNOWN: &str = "12";

const CITATION: &str = concat!(
    r"(#@|[Tt]icket(:? | #| no\. | ID: |\u{a0}|\u{202f}#|-|_id=| \*\*)@|tickets (12, |#12 and #|12 or )?@",
    r"|[Tt]ickets: 12, @|the ticket (number|id) is @|tickets (\(|are )12 and @",
    r"|(two about invoices|in this order): #@|https://acme\.freshdesk\.com/a/tickets/@",
    r"|\[(#|ticket )?@\]\(https://acme\.freshdesk\.com/a/tickets/@\))"
);
const OTHER_NUMBER: &str = concat!(
    r"(([Ii]nvoice|[Oo]rder|PO|factura) (no\. )?#[1-8]{2,5}|(\*\*)?(Invoice|Order):(\*\*)? #[1-8]{3}|F-20[1-3]{2}-00[1-8]{2}",
    r"|our #[1-8] priority|(PR|Suite|their locker) #[1-8]{3}",
    r"|#2026-[1-8]{2}|(in|since) 20[1-3]{2}|[$€][1-8]{1,4}\.50|[1-8],[1-8]{3}\.00 EUR|[1-8]{2} tickets",
    r"|(the ticket|of tickets) ([1-8]{1,2} days|[1-8]{2}%|[1-8]{3}\.50 €|2026-03-1[1-8]))"
);
const TABLE: &str =
    r"\n\n\| (Ticket|ID|#|Ticket #) \| Year \|\n\|---\|---\|\n\| (@|\*\*@\*\*|#@) \| 2026 \|\n\n";
const SCRAP: &str = concat!(
    r"(#|tickets?|Ticket|/tickets/|ID|no\.|invoice|[Ss]ources|days|and|, |[ \n]| |\n|[|:*_`\[\]().$€&;\\-]",
    r"|é|😀|٣|\u{a0}|\$\{1\}|12[ ,.|_*\]])"
);

#[derive(Debug)]
enum Text {
    /// Every `@` is in a citation, and no other number is.
    Prose(String),
    /// Anything, with one `@` somewhere.
    Scraps(String),
}

fn any_text() -> impl Strategy<Value = Text> {
    let marks = select(&[("", ""), ("", ""), ("**", "**"), ("_", "_"), ("`", "`"), ("(", ")"), ("“", "”")]);
    let marked = (marks, prop_oneof![CITATION, OTHER_NUMBER])
        .prop_map(|((open, close), text)| format!("{open}{text}{close}"));
    let glue = r"(\. Then |; see |, and so | — |\.\n- |\.\n\nSources of trouble are |! Señor 😀 )";
    let prose = prop::collection::vec((glue, prop_oneof![8 => marked, 1 => TABLE]), 1..8);
    let scraps = || prop::collection::vec(SCRAP, 0..14).prop_map(|scraps| scraps.concat());
    prop_oneof![
        prose.prop_map(|parts| Text::Prose(parts.into_iter().flat_map(|(a, b)| [a, b]).collect())),
        (scraps(), "(#|ticket |tickets | |\\| )?@[ ,._|]", scraps())
            .prop_map(|(before, number, after)| Text::Scraps(before + &number + &after)),
    ]
}

#[test]
fn only_an_invented_ticket_is_struck_and_it_is_never_streamed() {
    let drawing = Regex::new(r"[^\n]*\(Ctrl-C stops it\) *|\x1b\[[0-9;?]*[a-zA-Z]|\r").unwrap();
    // A list of sources at the very end is the model's own, which is dropped.
    let whole = |text: &str, number: &str| format!("Well{}\nThat is all.", text.replace('@', number));
    in_batches(25, any_text(), |texts| {
        let (world, model) =
            Scripted::with_cells([Step::call("get_ticket_details", ticket(12)), Step::say("Read.")]);
        let mut screen = world.shell(&[]);
        screen.enter("read it");
        let mut shown_for = |text: &str| {
            model.then([Step::say(text)]);
            drawing.replace_all(&screen.enter("and?"), "").trim_start().to_owned()
        };
        for case in texts {
            let (Text::Prose(text) | Text::Scraps(text)) = case;
            let (sound, shown) = (whole(text, KNOWN), shown_for(&whole(text, KNOWN)));
            let rest = shown.strip_prefix(&sound).unwrap_or_else(|| panic!("{sound:?} became {shown:?}"));
            assert!(!rest.contains("Warning") && !rest.contains("error"), "{sound:?} became {shown:?}");

            let shown = shown_for(&whole(text, INVENTED));
            let is_struck = shown.contains("Warning: the model cited 1 ticket");
            assert!(
                matches!(case, Text::Scraps(_)) || is_struck == text.contains('@'),
                "{text:?}: {shown:?}"
            );
            let expected = whole(text, if is_struck { "[struck out]" } else { INVENTED });
            assert!(shown.starts_with(&expected), "{text:?} became {shown:?}");
            assert!(!is_struck || !shown.contains(INVENTED), "{text:?} became {shown:?}");
        }
    });
}

const VALUE: &str = concat!(
    r#"(\) OR \(| OR | AND |status:2|tag:|[()':<>,/ ]| |'|["\\\n\t\x00]|[%&+#=?]|%27|null|true|[0-9]"#,
    r"|a|é|’|Starter|o malley wines|Printer|2026-01-31){1,5}"
);
const FIELD: &str =
    "(cf_order_number|serial|cf_printers|warranty|plan|cf_account|category|cf_item|nothing|tag)";

#[test]
fn a_value_in_a_search_is_refused_or_stays_one_value() {
    let literal = r#"[<>]?(?:'[^'"\\]*'|-?[0-9]+|true|false|null)"#;
    let one_term = Regex::new(&format!(r#"^"agent_id:[0-9]+ AND \(\w+:{literal}\)"$"#)).unwrap();
    in_batches(150, (0..6, FIELD, VALUE), |cases| {
        // Each case asks for an agent of its own, who has no tickets. So any hit got round that filter.
        let call = |(index, (way, field, value)): (usize, &(i32, String, String))| {
            let agent = index + 1;
            let text = |text: &str| decoding(&text.into());
            let plain = format!("freshdesk:search-tickets :agent-id {agent}");
            let advanced = format!("freshdesk-agent:search-tickets-advanced :agent {agent}");
            match way {
                0 => format!("({plain} :tag {})", text(value)),
                1 => format!("({plain} :created-after {})", text(value)),
                2 => format!("({advanced} :tags (list {}) :custom-query \"status:2\")", text(value)),
                3 => format!("({advanced} :custom-query {})", text(&format!("{field}:{value}"))),
                _ => format!("({advanced} :custom-query {})", text(&format!("{field}:'{value}'"))),
            }
        };
        let world = World::new();
        world.services.freshdesk().set_allowance(1_000_000, Duration::from_secs(60));
        let forms: Vec<String> = cases.iter().enumerate().map(call).collect();
        let answers = world.answers(&[], &forms);
        let queries: Vec<String> =
            world.services.requests().iter().filter_map(|request| request.parameter("query")).collect();
        for (index, ((way, _, value), answer)) in cases.iter().zip(&answers).enumerate() {
            let own = format!("agent_id:{}", index + 1);
            let is_own = |query: &&String| query.split(['"', ' ']).any(|term| term == own);
            let sent: Vec<&String> = queries.iter().filter(is_own).collect();
            let context = format!("{} sent {sent:?}: {answer}", forms[index]);
            match answer["state"].as_str() {
                None => assert!(answer["data"]["total"] == 0 && !sent.is_empty(), "{context}"),
                Some("invalid_arguments") => assert!(sent.is_empty(), "{context}"),
                Some(state) => assert!(state == "rejected" && *way >= 3, "{context}"),
            }
            for query in sent {
                match way {
                    0..=2 => {
                        let quoted: Vec<&str> = query.split('\'').collect();
                        assert!(quoted.len() == 3 && quoted[1].trim() == value.trim(), "{context}")
                    }
                    4.. if !value.contains('\'') => assert!(one_term.is_match(query), "{context}"),
                    _ => {}
                }
            }
        }
        let taken = answers.iter().filter(|answer| answer["success"] == true).count();
        assert!((cases.len() / 10..cases.len()).contains(&taken), "{taken} were taken");
    });
}
