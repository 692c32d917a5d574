//! What an order's status says of its sale, and a product's of its being on sale.

use super::words;
use crate::values::{flag, folded};

/// English words are known by their start, Korean ones wherever they stand.
const NOT_SOLD: &str = "cancel refund return fail void draft test declin reject denied expire trash \
    delete fraud chargeback abandon reversed restocked unavailable 취소 반품 환불 실패 테스트 \
    임시 무효 장바구니 거부 거절";
/// Anywhere in such a status, these say that some or all of the sale stands.
const STANDS: &str = "partial partly notreturn notcancel notrefund noreturn norefund 부분 철회 취소불가 \
    반품불가 취소안함 반품안함";
/// Beside one of the above, these leave it open.
const UNDECIDED: &str = "request pending 요청 신청 접수 보류";
const SOLD: &str = "complete paid unpaid pending process ship unship deliver fulfil unfulfil \
    authoriz authoris hold onhold new open confirm approv invoiced created placed ordered success \
    succeeded ok done sold dispatch transit pack picked ready await waiting accept received partial \
    captured settled review backorder preorder exchange normal valid finished 구매확정 구매결정 \
    구매완료 결제 입금 배송 발송 발주 출고 상품준비 주문접수 주문완료 주문확인 신규주문 교환 정상 완료";

/// Whether rows of this status are sales. `None` has to be asked.
pub(crate) fn is_sale(status: &str) -> Option<bool> {
    let words = words(status);
    let has = |list: &str| {
        list.split_whitespace().any(|known| {
            words.iter().any(|word| match known.len() {
                _ if !known.is_ascii() => word.contains(known),
                ..=3 => word == known,
                _ => word.starts_with(known),
            })
        })
    };
    let whole = words.concat();
    // A return that was rejected, or a parcel that was rejected and returned?
    let is_contested =
        has("cancel refund return 취소 반품 환불") && has("reject declin denied 거부 거절");
    match has(NOT_SOLD) {
        true if STANDS.split_whitespace().any(|known| whole.contains(known)) => Some(true),
        true if has(UNDECIDED) || is_contested => None,
        true => Some(false),
        false => has(SOLD).then_some(true),
    }
}

/// Whether a product of this status is on sale. `None` has to be asked.
pub(crate) fn is_on_sale(status: &str) -> Option<bool> {
    match folded(status).as_str() {
        "publish" | "live" | "onsale" | "unlisted" | "lowstock" | "정상" => Some(true),
        "pending" | "trash" | "deleted" | "hidden" | "ended" | "expired" | "승인대기" => {
            Some(false)
        }
        _ => flag(status),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statuses_are_sales_or_not_or_asked_about() {
        let check = |statuses: &str, expected| {
            statuses
                .split(", ")
                .for_each(|status| assert_eq!(is_sale(status), expected, "{status}"));
        };
        check(
            "wc-on-hold, Pending payment, PartiallyRefunded, partially_paid, Unshipped, \
             Shipped - Delivered to Buyer, Not returned, 구매확정, 입금 대기, 배송중, 취소철회, 교환완료",
            Some(true),
        );
        check(
            "CANCELED, wc-refunded, checkout-draft, voided, Payment failed, Test order, \
             Shipped - Returned to Seller, 미결제취소, 반품완료, 환불, 결제 실패, 결제 거부, Cancelled - no stock",
            Some(false),
        );
        check(
            "3, closed, Zurückgestellt, Return requested, Return rejected, 취소요청, contest",
            None,
        );
    }
}
