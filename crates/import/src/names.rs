//! What shops and their tools call things. Names are compared folded: no case, spaces or signs.

mod hints;
mod statuses;

use import_model::Field;
use scoring::{EventType, Metric};

pub(crate) use self::{hints::*, statuses::*};
use crate::values::{currencies_of, folded, is_digits, without_point_zero};

/// Each field's names, the surest first: a Shopify export has both `Name` and `Lineitem name`.
const COLUMNS: [(Field, &str); 34] = [
    (
        Field::ProductId,
        "productid itemid lineitemsku stockcode sku variantsku productsku itemsku skuid productcode \
         itemcode productno productnumber itemno itemnumber goodsno goodsid articleid asin variantid \
         상품번호 상품코드 상품id 상품아이디 품번 품목코드 제품코드 제품번호 product item productids itemids",
    ),
    (
        Field::Timestamp,
        "timestamp eventtimestamp eventtime occurredat eventdatetime datetime invoicedate \
         orderdatetime orderedat orderdate dateordered saledate orderpurchasetimestamp purchasedat purchasedate transactiondate metricdate eventdate \
         주문일시 주문일자 주문일 결제일시 결제일 발생일시 이벤트일시 이벤트시간 집계일 기준일 일시 날짜 일자 \
         date createdat created time ts day 시간",
    ),
    (Field::Time, "time hour timeofday ordertime eventtime 시간 시각 주문시간"),
    (
        Field::Type,
        "eventtype eventname event behaviortype behaviourtype behavior behaviour actiontype action \
         interaction 이벤트유형 이벤트타입 이벤트명 이벤트 행동유형 행동 type 유형 구분",
    ),
    (
        Field::Price,
        "unitprice priceeach priceperunit lineitemprice itemprice price saleprice sellingprice productprice variantprice \
         판매가 판매단가 단가 판매가격 상품가격 가격",
    ),
    (
        Field::Amount,
        "linetotal lineamount rowtotal itemtotal itemrevenue netsales netamount amount revenue salesamount totalprice totalamount total \
         상품금액 판매금액 결제금액 주문금액 금액 매출액 매출",
    ),
    (
        Field::Quantity,
        "quantity lineitemquantity itemquantity qty itemqty qtyordered itemqtyordered transactionqty quantitypurchased \
         orderquantity quantityordered units 수량 주문수량 구매수량",
    ),
    (Field::Count, "eventcount numberofevents totalevents count cnt 이벤트수 건수 횟수"),
    (Field::EventId, "eventid eventuuid 이벤트id"),
    (
        Field::UserId,
        "userid visitorid customerid userpseudoid memberid clientid shopperid buyerid anonymousid customernumber customerno customer buyer user customeremail buyeremail email \
         구매자id 주문자id 회원번호 회원id 고객번호 고객id 사용자id",
    ),
    (
        Field::Name,
        "productname itemname lineitemname producttitle 상품명 제품명 품명 상품이름 name title description",
    ),
    (
        Field::Brand,
        "brand brandname itembrand productbrand vendor manufacturer 브랜드 브랜드명 제조사",
    ),
    (
        Field::Category,
        "category categories categoryname itemcategory productcategory productcategoryname \
         categorycode producttype 카테고리 \
         카테고리명 상품분류 분류 categoryid",
    ),
    (
        Field::ImageUrl,
        "imageurl imagelink imagesrc image images thumbnail 이미지url 이미지 대표이미지",
    ),
    (
        Field::OrderId,
        "orderid ordernumber orderno transactionid invoiceno invoiceid invoice 주문번호",
    ),
    (Field::OrderedAt, "orderedat"),
    (Field::Currency, "currency currencycode ordercurrency 통화"),
    (Field::ParentId, "parentid parentproductid parentsku itemgroupid"),
    (Field::Url, "url producturl link permalink"),
    (Field::ReleasedAt, "releasedat releasedate publishedat launchdate 출시일"),
    (Field::Attributes, "attributes"),
    (
        Field::Available,
        "available isavailable availability instock isinstock stockstatus 판매여부 판매상태",
    ),
    (Field::Published, "published ispublished active isactive enabled visible 진열상태 전시상태"),
    (
        Field::Stock,
        "stock inventory stockquantity stockqty inventoryquantity quantityonhand onhand 재고 재고수량 재고량",
    ),
    (
        Field::Discount,
        "lineitemdiscount linediscount itemdiscount discount discountamount discountpercent discountpct \
         discountrate 상품별할인액 할인액 할인금액 할인율 할인",
    ),
    (
        Field::CancelledAt,
        "cancelledat canceledat cancelledon cancelleddate canceldate cancellationdate cancelled canceled \
         iscancelled iscanceled isreturned isrefunded returned refunded 취소일시 취소일 취소여부",
    ),
    (Field::Test, "test istest testorder istestorder"),
    (Field::Hidden, "hidden"),
    (Field::Gender, "gender usergender sex 성별"),
    (Field::Age, "age ageband agegroup agebracket userage 연령대 연령 나이"),
    (
        Field::Total(Metric::VIEWS),
        "views viewcount itemsviewed itemviews productviews pageviews 조회수",
    ),
    (
        Field::Total(Metric::LIKES),
        "likes likecount favorites favourites itemsaddedtowishlist 좋아요수 찜수 좋아요",
    ),
    (
        Field::Total(Metric::CARTS),
        "carts cartcount addtocarts itemsaddedtocart 장바구니수 장바구니",
    ),
    (
        Field::Sales,
        "salescount unitssold itemspurchased quantitysold 판매수량 판매량 판매수 sales sold ordercount \
         orders purchases 주문수",
    ),
];

/// Whether one of these is read as a status also depends on what it holds.
const STATUSES: &str = "orderstatus financialstatus paymentstatus itemstatus linestatus status 주문상태 결제상태 \
    클레임상태 처리상태 판매상태 상태";

const EVENTS: [(EventType, &str); 7] = [
    (
        EventType::View,
        "view views viewed pv viewitem viewproduct productview productviewed viewedproduct itemview \
         viewcontent detail detailview 조회 상품조회 보기",
    ),
    (
        EventType::Like,
        "like likes liked fav favorite favourite wishlist addtowishlist productliked \
         productaddedtowishlist 좋아요 찜 찜하기 관심상품",
    ),
    (
        EventType::Unlike,
        "unlike unliked unfav unfavorite unfavourite removefromwishlist productunliked \
         productremovedfromwishlist 좋아요취소 찜취소 찜해제",
    ),
    (
        EventType::Cart,
        "cart addtocart addcart addedtocart addtobasket cartadd productadded productaddedtocart \
         장바구니 장바구니담기 장바구니추가 담기",
    ),
    (
        EventType::Uncart,
        "uncart removefromcart removedfromcart removefrombasket cartremove productremoved \
         장바구니삭제 장바구니제거 장바구니취소",
    ),
    (
        EventType::Order,
        "order orders ordered buy purchase purchased transaction sale payment ordercompleted ordercreated \
         orderplaced 주문 구매 결제 주문완료 구매완료 결제완료",
    ),
    (
        EventType::Cancel,
        "cancel cancelled canceled cancellation refund refunded return returned ordercancelled \
         ordercanceled orderrefunded 취소 주문취소 결제취소 환불 반품",
    ),
];

/// A column's name without its unit: `Price (KRW)` and `price_krw` are `price`.
pub(crate) fn column_key(name: &str) -> String {
    let name = name.trim();
    let unit = name.rfind(['(', '[']).filter(|&at| at > 0 && name.ends_with([')', ']']));
    let bare = &name[..unit.unwrap_or(name.len())];
    let suffix = bare.rsplit_once([' ', '_']).filter(|(_, last)| last.len() == 3);
    let is_unit = |word: &str| {
        ["utc", "gmt", "kst"].contains(&&*word.to_lowercase()) || currencies_of(word).is_some()
    };
    folded(suffix.filter(|(_, last)| is_unit(last)).map_or(bare, |(rest, _)| rest))
}

/// How well a column's name fits a field; 0 is best. A nested `data.price` fits less well.
pub(crate) fn fit(field: Field, name: &str) -> Option<usize> {
    let (_, names) = COLUMNS.iter().find(|column| column.0 == field)?;
    let place = |key: String| names.split_whitespace().position(|known| known == key);
    place(column_key(name)).or_else(|| {
        let (parent, last) = name.rsplit_once('.')?;
        let parent = folded(parent.rsplit('.').next()?);
        let parent = parent.strip_suffix('s').unwrap_or(&parent);
        // `items.name` is a product's name, but `user.name` and `device.category` are not.
        let is_about_product = [
            "item",
            "lineitem",
            "product",
            "data",
            "payload",
            "propertie",
            "line",
            "event",
            "order",
            "orderitem",
            "variant",
        ];
        let alone =
            || is_about_product.contains(&parent).then(|| place(column_key(last))).flatten();
        Some(100 + place(format!("{parent}{}", column_key(last))).or_else(alone)?)
    })
}

pub(crate) fn status_fit(name: &str) -> Option<usize> {
    let key = column_key(name.rsplit('.').next()?);
    STATUSES.split_whitespace().position(|known| known == key)
}

/// What a name has in brackets or as its last word, such as a currency or a time zone.
pub(crate) fn unit(name: &str) -> &str {
    let name = name.trim_end_matches([')', ']', ' ']);
    // In `price_fr`, two letters are a country.
    let is_unit = |(_, last): &(&str, &str)| last.len() != 2 || !last.is_ascii();
    let parts =
        name.rsplit_once(['(', '[']).or_else(|| name.rsplit_once([' ', '_']).filter(is_unit));
    parts.map_or("", |parts| parts.1.trim())
}

/// `PartiallyRefunded` and `wc-on-hold` in their words.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in text.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(folded).collect()
}

pub(crate) fn named_fields() -> impl Iterator<Item = Field> {
    COLUMNS.iter().map(|column| column.0)
}

pub(crate) fn is_column_name(name: &str) -> bool {
    name.len() < 80 && {
        let key = column_key(name);
        key == "id"
            || COLUMNS.iter().any(|column| column.1.split_whitespace().any(|known| known == key))
    }
}

pub(crate) fn is_product_column(name: &str) -> bool {
    name == "id" || fit(Field::ProductId, name).is_some()
}

/// What makes two event names or statuses the same. Codes keep their sign, and symbols stay.
pub(crate) fn event_key(name: &str) -> String {
    let name = without_point_zero(name.trim());
    let key = folded(name);
    if key.is_empty() || is_digits(name.trim_start_matches('-')) { name.to_owned() } else { key }
}

pub(crate) fn event_type(key: &str) -> Option<EventType> {
    let known = EVENTS.iter().find(|event| event.1.split_whitespace().any(|name| name == key));
    known.map(|event| event.0)
}

pub(crate) fn is_total_word(cell: &str) -> bool {
    let words = [
        "total",
        "totals",
        "grandtotal",
        "subtotal",
        "sum",
        "합계",
        "총계",
        "소계",
        "총합계",
        "총합",
    ];
    words.contains(&folded(cell).as_str())
}
