//! A file as people save it gives the clean file's result, or a question.

use import::{DateOrder, DecimalMark, Options, Question};

use crate::*;

const CLEAN: &str = "date,sku,name,quantity,price
2026-03-02,1001,Café mug,2,1234.5
2026-03-14,1002,머그,1200,2.55
";

#[test]
fn other_ways_to_save_a_file_change_nothing() {
    let rows = |one: &str, two: &str| format!("date;sku;name;quantity;price\n{one}\n{two}");
    let dated = |one, two| CLEAN.replace("2026-03-02", one).replace("2026-03-14", two);
    let expected = everything(&read(CLEAN));
    for file in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', ",,\n,,,,\n \n"),
        CLEAN.replace("Café", "Cafe\u{301}"),
        CLEAN.replace(",1001,", ",1001.0,").replace(",2,", ",2.0,"),
        CLEAN.replace(",1001,", ",'1001,"),
        CLEAN.replace(",100", ",\"1,00").replace(",Caf", "\",Caf").replace(",머", "\",머"),
        format!(
            "sep=,\nSales report,,,,\n# Exported: 2026-04-01\n,,,Values,\n{CLEAN}Total,,,1202,1237.05\n"
        ),
        format!("{CLEAN}합계,2003,,1202,1237.05\nPrinted by the shop\n"),
        CLEAN.replace("\n2026-03-14", "\ndate,sku,name,quantity,price\n2026-03-14"),
        CLEAN.replace("price\n", "price\n,,,pcs,$\n"),
        rows("2026-03-02;1001;Café mug;2;1.234,50 €", "2026-03-14;1002;머그;1.200;2,55 €"),
        rows("2026-03-02;1001;Café mug;2;$1,234.50", "2026-03-14;1002;머그;1,200;$2.55"),
        dated("02/03/2026", "14/03/2026"),
        dated("3/2/2026", "3/14/2026"),
        dated("02.03.2026", "14.03.2026"),
        dated("46083", "46095"),
        dated("2026-03-02 00:00:00", "2026-03-14 00:00:00"),
    ] {
        assert_eq!(everything(&read(&file)), expected, "{file}");
    }
}

#[test]
fn midnight_is_an_hour_in_a_column_that_has_times() {
    let file = |midnight| format!("time,event,sku\n{midnight},view,A1\n2026-03-14 10:00,view,A1");
    assert_eq!(everything(&read(file("2026-03-14"))), everything(&read(file("2026-03-14 00:00"))));
}

#[test]
fn ids_stay_as_they_are() {
    let ids = [
        "007",
        "7",
        "1234567890123456789",
        "1234567890123456788",
        "85123A",
        "85123a",
        "100.0",
        "100.1",
    ];
    let rows: String = ids.iter().map(|id| format!("\n2026-03-14,view,{id}")).collect();
    assert_eq!(read("date,event,sku".to_owned() + &rows).ids.iter().collect::<Vec<_>>(), ids);
}

#[test]
fn dates_that_read_both_ways_are_asked_about() {
    let file = "date,event,sku\n01/01/2026,view,A1\n03/04/2026,view,A1";
    let orders = vec![DateOrder::DayFirst, DateOrder::MonthFirst];
    assert_eq!(
        question(file),
        Question::DateOrder { column: "date".into(), line: 3, value: "03/04/2026".into(), orders }
    );
    let options = Options { date_order: Some(DateOrder::MonthFirst), ..Options::default() };
    assert_eq!(days(&read_with(file, &options).unwrap())[1], "2026-03-04 A1 views=1");
    let mixed = format!("{file}\n13/01/2026,view,A1\n01/14/2026,view,A1");
    assert!(matches!(question(mixed), Question::DateOrder { .. }));
}

#[test]
fn a_mark_that_reads_both_ways_is_asked_about() {
    let file = "date;sku;price\n2026-03-14;A1;5\n2026-03-14;B2;1,234";
    assert_eq!(
        question(file),
        Question::DecimalMark { column: "price".into(), line: 3, value: "1,234".into() }
    );
    for (mark, amount) in [(DecimalMark::Point, "=1234"), (DecimalMark::Comma, "=1.234")] {
        let options = Options { decimal_mark: Some(mark), ..Options::default() };
        assert!(days(&read_with(file, &options).unwrap())[1].ends_with(amount));
    }
}

#[test]
fn another_encoding_is_asked_for_and_then_read() {
    let text = CLEAN.replace("Café", "Tea");
    let (korean, ..) = encoding_rs::EUC_KR.encode(&text);
    assert_eq!(question(&korean), Question::Encoding { line: 3, encoding: "UTF-8".into() });
    let options = Options { encoding: Some("CP949".into()), ..Options::default() };
    assert_eq!(everything(&read_with(&korean, &options).unwrap()), everything(&read(&text)));
    assert!(
        read_with(b"sku,name\nA1,\xff\xff", &options)
            .unwrap_err()
            .to_string()
            .starts_with("line 2 is not EUC-KR")
    );

    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(everything(&read(utf16)), everything(&read(CLEAN)));
}

#[test]
fn a_corrected_encoding_takes_the_place_of_the_first() {
    let (korean, ..) = encoding_rs::EUC_KR.encode(r#"[{"sku": "A1", "name": "머그"}]"#);
    let file = source(&korean).unwrap();
    let name_in = |encoding: &str| {
        let options = Options { encoding: Some(encoding.into()), ..Options::default() };
        let contents = import::read(&file, &options, &shop("UTC"), &Progress::default()).unwrap();
        contents.catalog[0].1.name.clone().unwrap()
    };
    assert_ne!(name_in("windows-1252"), "머그");
    assert_eq!(name_in("cp949"), "머그");
}
