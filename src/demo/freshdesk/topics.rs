//! The people who write to Acme, and what they write about.

use super::BOUNCING_ADDRESS;

/// The last one bounces, and raises only the ticket planted for that.
pub(super) const PEOPLE: [(&str, &str); 17] = [
    ("Alice Moreau", "alice@northwind-traders.example"),
    ("Ben Okafor", "ben@northwind-traders.example"),
    ("Carla Ruiz", "carla@northwind-logistics.example"),
    ("Dmitri Volkov", "dmitri@northwind-logistics.example"),
    ("Emma Lindqvist", "emma@bluebird.example"),
    ("Farid Haddad", "farid@bluebird.example"),
    ("Grace Chen", "grace@harbour.example"),
    ("Hugo Martins", "hugo@harbour.example"),
    ("Ingrid Solberg", "ingrid@kestrel.example"),
    ("Jonas Weber", "jonas@kestrel.example"),
    ("Lucía Peña", "lucia@olivar.example"),
    ("Niamh O'Malley", "niamh@omalley.example"),
    ("Oscar Reid", "oscar@tidewater.example"),
    ("Yuki Tanaka", "yuki@post.example"),
    ("Sam Adeyemi", "sam@post.example"),
    ("Zoë Papadakis", "zoe@inbox.example"),
    ("Walter Finch", BOUNCING_ADDRESS),
];

pub(super) const PRINTERS: [&str; 3] = ["LP-200", "LP-400", "LP-Go"];

/// In the text, `{printer}` and `{order}` stand for a model and an order number.
pub(super) struct Topic {
    pub subjects: [&'static str; 2],
    pub description: &'static str,
    pub reply: &'static str,
    pub kind: &'static str,
    pub tags: &'static [&'static str],
    /// A place in [`super::fields::NESTED`].
    pub category: usize,
}

pub(super) const TOPICS: [Topic; 14] = [
    Topic {
        subjects: ["{printer} jams every few labels", "Labels stick to the roller of our {printer}"],
        description: "Our {printer} jams after five or six labels.\nWe cleared it twice this morning and parcels are piling up.",
        reply: "Please wipe the roller with the cleaning pen, then hold Feed for five seconds to recalibrate.",
        kind: "Incident",
        tags: &["printer", "jam"],
        category: 0,
    },
    Topic {
        subjects: ["Barcodes from the {printer} won't scan", "White streak across every label"],
        description: "A thin white line runs through everything the {printer} prints, and the courier's scanner rejects the barcodes.",
        reply: "That points to a worn print head. Send us a photo of the test page and we'll ship a new one.",
        kind: "Problem",
        tags: &["printer", "quality"],
        category: 1,
    },
    Topic {
        subjects: ["{printer} won't switch on", "No lights on the {printer} after a power cut"],
        description: "The {printer} has been dead since a power cut. We tried another socket and another cable.",
        reply: "The power supply has a fuse that a surge can blow. A replacement is on its way to you.",
        kind: "Incident",
        tags: &["printer", "warranty"],
        category: 2,
    },
    Topic {
        subjects: ["Which labels survive a freezer?", "Advice on waterproof labels"],
        description: "We need labels that stay on in cold storage. Which rolls fit the {printer}?",
        reply: "The polypropylene rolls hold down to -30 °C. I've put a sample pack in the post.",
        kind: "Question",
        tags: &["supplies"],
        category: 3,
    },
    Topic {
        subjects: ["Template prints off centre", "Logo is cut off in our shipping template"],
        description: "The preview looks right, but on the {printer} everything lands 3 mm to the left.",
        reply: "Set the left offset to 3 mm under Printer > Alignment. It is saved for each printer.",
        kind: "Problem",
        tags: &["designer"],
        category: 4,
    },
    Topic {
        subjects: ["Please add QR codes to templates", "Could templates be shared between shops?"],
        description: "We'd like one template with a QR code that all our shops share. Today each keeps its own copy.",
        reply: "Thanks for the idea. I've passed it to the product team and will write when it is planned.",
        kind: "Feature Request",
        tags: &["designer", "idea"],
        category: 4,
    },
    Topic {
        subjects: ["CSV import garbles accents", "Spreadsheet import drops leading zeros"],
        description: "After importing our address list, accents are garbled and postcodes have lost their leading zeros.",
        reply: "Save the file as CSV UTF-8, and mark the postcode column as text in the import dialog.",
        kind: "Problem",
        tags: &["designer", "import"],
        category: 5,
    },
    Topic {
        subjects: ["Can't log in to Acme Cloud", "Password reset email never arrives"],
        description: "I can't log in, and the password reset email never arrives. It isn't in spam either.",
        reply: "Your mail server had refused an earlier message. I've cleared that and sent a new reset link.",
        kind: "Incident",
        tags: &["login"],
        category: 6,
    },
    Topic {
        subjects: ["Shop orders stopped syncing", "Webhook answers 500 since the update"],
        description: "New orders from our web shop no longer reach the print queue. The webhook log shows error 500.",
        reply: "The shop's access token had expired. Reconnect it under Integrations and the backlog will print.",
        kind: "Incident",
        tags: &["integration", "api"],
        category: 7,
    },
    Topic {
        subjects: ["Charged twice for order {order}", "Refund for a duplicate payment"],
        description: "Our card was charged twice for order {order}. Please refund the second payment.",
        reply: "Sorry about that. The refund is issued and should reach you within five working days.",
        kind: "Refund",
        tags: &["billing", "refund"],
        category: 8,
    },
    Topic {
        subjects: ["Invoice for {order} lacks our VAT number", "Need a corrected invoice"],
        description: "The invoice for order {order} has our old address and no VAT number, so accounts won't pay it.",
        reply: "I've updated your details. A corrected invoice will follow today.",
        kind: "Question",
        tags: &["billing"],
        category: 8,
    },
    Topic {
        subjects: ["Where is order {order}?", "Order {order} is late"],
        description: "Tracking for order {order} hasn't moved in four days, and we're down to our last roll.",
        reply: "The courier has mislaid the parcel. We've sent another by express at no charge.",
        kind: "Question",
        tags: &["shipping"],
        category: 9,
    },
    Topic {
        subjects: ["Order {order} arrived damaged", "Crushed box, want to return it"],
        description: "The box for order {order} was crushed and the lid of the {printer} is cracked. We'd like a refund.",
        reply: "A prepaid return label is on its way. We'll refund you as soon as the courier collects it.",
        kind: "Refund",
        tags: &["shipping", "refund"],
        category: 9,
    },
    Topic {
        subjects: ["{printer} keeps dropping off Wi-Fi", "Printer shows offline in the queue"],
        description: "The {printer} goes offline several times a day and comes back only after a restart.",
        reply: "Firmware 3.2 mends this. You can install it from the printer's page in Acme Cloud.",
        kind: "Problem",
        tags: &["printer", "network"],
        category: 7,
    },
];

pub(super) const FOLLOW_UPS: [&str; 4] = [
    "Thanks, we'll try that today.",
    "Is there any news on this?",
    "Thank you for the quick answer.",
    "I've passed this on to my colleague in the warehouse.",
];

pub(super) const NOTES: [&str; 4] = [
    "Rang the customer and talked it through.",
    "Third report of this kind this month. Worth raising with the product team.",
    "Their renewal is coming up, so keep an eye on this one.",
    "Checked the account history and found nothing unusual.",
];
