//! What the words in a column's name suggest, where the name as a whole is not known.

use import_model::Field;

use super::{column_key, words};

/// Whether the name has one of the words. Korean and the like are written without spaces.
fn has(name: &str, list: &str) -> bool {
    let words = words(name);
    list.split_whitespace().any(|known| {
        words.iter().any(|word| match known.is_ascii() {
            true => word == known || known.len() > 4 && word.contains(known),
            false => word.contains(known),
        })
    })
}

pub(crate) fn hints_at(field: Field, name: &str) -> bool {
    match field {
        Field::Quantity => has(
            name,
            "qty quantity units pcs pieces menge anzahl cantidad quantite quantité quantidade 수량 개수 数量",
        ),
        Field::Price => {
            has(
                name,
                "price cost amount total value revenue sales paid preis betrag prix precio preco preço 가격 단가 판매가 금액 결제액 価格 单价",
            ) && !is_other_money_name(name)
        }
        Field::UserId => {
            const PEOPLE: &str = "customer cust buyer user member client shopper visitor purchaser kunde cliente 구매자 회원 고객 주문자";
            const NAMING: &str = "id no number name key code ref hash uuid unique email phone";
            let is_naming =
                |word: &String| has(word, PEOPLE) && word.len() <= 15 || has(word, NAMING);
            has(name, PEOPLE)
                && words(name).iter().all(is_naming)
                && !has(name, "등급 구분 유형 주소 메시지 메세지")
        }
        Field::Status => {
            has(name, "status 상태")
                && !has(name, "tax marital customer member user account stock 회원")
        }
        _ => false,
    }
}

/// Numbers that label things, and do not measure them.
pub(crate) fn is_id_name(name: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    name.contains('#')
        || name.trim().is_empty()
        || last.ends_with("id") && last != "paid"
        || has(&last, "no nr num number code key ref index row line 번호 코드 순번")
        || has(
            name,
            "zip postal postcode phone ean upc gtin isbn barcode unnamed invoice session 연락처",
        )
}

/// Numbers that are plainly not `field`.
pub(crate) fn names_another_number(field: Field, name: &str) -> bool {
    has(
        name,
        "year month week day hour minute quarter age rating score rank weight length width height size stock days position 연령 나이 재고 평점",
    ) || is_other_money_name(name)
        || field == Field::Quantity && hints_at(Field::Price, name) && column_key(name) != "amount"
}

/// Money that is not what the shopper paid for the goods.
pub(crate) fn is_other_money_name(name: &str) -> bool {
    has(
        name,
        "tax vat shipping freight postage fee fees profit margin cogs discount refund refunded commission points 배송 수수료 할인 세금 부가세 원가 정산 적립",
    )
}

pub(crate) fn is_line_total_name(name: &str) -> bool {
    has(name, "line lineitem item items row 상품별 품목")
}

pub(crate) fn is_share_name(name: &str) -> bool {
    name.contains('%') || has(name, "percent pct rate 율 률")
}

/// A date by or on which an order is sent, and not that of the order.
pub(crate) fn is_deadline_name(name: &str) -> bool {
    has(
        name,
        "limit deadline due ship shipped shipping shipment deliver dispatch estimated expected expir required birth 배송 발송 출고 기한 예정 마감 생년",
    )
}

pub(crate) fn is_time_name(name: &str) -> bool {
    has(name, "time date ts at epoch unix stamp when created")
}

pub(crate) fn is_sale_name(name: &str) -> bool {
    has(name, "order sale sales sold purchase invoice transaction paid 주문 결제 판매 구매")
}

/// An "item" is a product in one export, and a line of an order in another.
pub(crate) fn may_name_a_line(name: &str) -> bool {
    has(name, "item itemid itemno line")
}

pub(crate) fn is_personal_name(name: &str) -> bool {
    has(name, "email phone birth surname 이메일 전화 휴대폰 연락처 생년")
        || ["firstname", "lastname", "fullname", "customername", "회원명", "고객명"]
            .contains(&column_key(name).as_str())
}
