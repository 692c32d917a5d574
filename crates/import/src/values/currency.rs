//! The currency that stands beside an amount, as in `$900`, `1.500 kr` or `12.00 EUR`.

use super::plain;

/// Each sign with the currencies that use it, the most usual first.
const SIGNS: [(&str, &str); 42] = [
    ("$", "USD CAD AUD NZD SGD HKD MXN TWD ARS CLP COP"),
    ("us$", "USD"),
    ("c$", "CAD"),
    ("ca$", "CAD"),
    ("a$", "AUD"),
    ("au$", "AUD"),
    ("nz$", "NZD"),
    ("s$", "SGD"),
    ("hk$", "HKD"),
    ("mx$", "MXN"),
    ("nt$", "TWD"),
    ("r$", "BRL"),
    ("€", "EUR"),
    ("£", "GBP"),
    ("¥", "JPY CNY"),
    ("jp¥", "JPY"),
    ("cn¥", "CNY"),
    ("円", "JPY"),
    ("元", "CNY TWD"),
    ("rmb", "CNY"),
    ("₩", "KRW"),
    ("원", "KRW"),
    // Korean and Japanese Windows show their currency's sign for a backslash.
    ("\\", "KRW JPY"),
    ("₹", "INR"),
    ("rs", "INR PKR LKR NPR"),
    ("₽", "RUB"),
    ("₺", "TRY"),
    ("₫", "VND"),
    ("฿", "THB"),
    ("₱", "PHP"),
    ("₪", "ILS"),
    ("₴", "UAH"),
    ("kr", "SEK NOK DKK ISK"),
    ("zł", "PLN"),
    ("kč", "CZK"),
    ("ft", "HUF"),
    ("fr", "CHF"),
    ("rp", "IDR"),
    ("rm", "MYR"),
    ("lei", "RON"),
    ("ar$", "ARS"),
    ("sg$", "SGD"),
];

const CODES: &str = "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR \
    ILS INR ISK JPY KES KRW LKR MAD MXN MYR NGN NOK NPR NZD PEN PHP PKR PLN RON RUB SAR SEK SGD THB \
    TRY TWD UAH USD VND ZAR";

/// The codes of the currencies that a sign or a code can stand for, with spaces between them.
pub(crate) fn currencies_of(sign: &str) -> Option<&'static str> {
    // The usual signs are found as they are, with no copy for each row.
    if let Some((_, codes)) = SIGNS.iter().find(|known| known.0 == sign) {
        return Some(codes);
    }
    let sign = plain(sign).to_lowercase().replace([' ', '.'], "");
    let by_sign = SIGNS.iter().find(|known| known.0 == sign).map(|known| known.1);
    by_sign.or_else(|| CODES.split(' ').find(|code| code.eq_ignore_ascii_case(&sign)))
}

/// What stands before and after the number in a cell. Both are empty for a bare number.
#[inline]
pub(crate) fn around_number(cell: &str) -> [&str; 2] {
    let is_sign = |letter: char| !letter.is_numeric();
    let before = &cell[..cell.len() - cell.trim_start_matches(is_sign).len()];
    let after = &cell[cell.trim_end_matches(is_sign).len()..];
    [before, after].map(|text| text.trim_matches(['-', '−', '+', '(', ')', ',', '.', ' ']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_and_codes_are_found_on_either_side() {
        for (cell, expected) in [
            ("US $9.00", Some("USD")),
            ("-￥1,500", Some("JPY CNY")),
            ("1.234,50\u{a0}€", Some("EUR")),
            ("12,000원", Some("KRW")),
            ("15.00 gbp", Some("GBP")),
            ("(5)", None),
            ("5 pcs", None),
        ] {
            assert_eq!(around_number(cell).into_iter().find_map(currencies_of), expected, "{cell}");
        }
    }
}
