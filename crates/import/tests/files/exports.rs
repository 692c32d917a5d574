//! The platforms' own exports, under their real headers. The rows are made up.

use crate::*;

#[test]
fn each_platform_s_orders_give_what_was_paid() {
    for (platform, file) in [
        (
            "Shopify orders",
            "Name,Email,Financial Status,Currency,Subtotal,Total,Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at,Id,Lineitem discount
             #2,b@example.com,,,,,,2026-03-14 11:00:00 +0000,1,Rug,80.00,B2,,,0.00
             #1,a@example.com,paid,USD,10.00,14.00,2.00,2026-03-14 10:00:00 +0000,2,Mug,6.00,A1,,71,2.00
             #2,b@example.com,paid,USD,86.00,90.00,0.00,2026-03-14 11:00:00 +0000,1,Mug,6.00,A1,2026-03-15 09:00:00 +0000,72,0.00",
        ),
        (
            "Shopify orders, from its API",
            r##"{"orders": [{"id": 1, "name": "#1", "created_at": "2026-03-14T10:00:00Z", "financial_status": "paid", "total_price": "14.00", "cancelled_at": null,
               "fulfillments": [{"id": 5}], "line_items": [{"id": 9, "sku": "A1", "title": "Mug", "price": "6.00", "quantity": 2, "total_discount": "2.00"}]}]}"##
                .replace('\n', "")
                .as_str(),
        ),
        (
            "WooCommerce orders",
            "Order Number,Order Status,Order Date,Email (Billing),Cart Discount Amount,Order Total Amount,SKU,Item #,Item Name,Quantity (- Refund),Item Cost
             1,On hold,2026-03-14 10:00,a@example.com,3,14,A1,1,Mug,2,5
             2,Failed,2026-03-14 10:00,a@example.com,0,9,A1,1,Mug,1,5",
        ),
        (
            "Magento order items",
            "item_id,order_id,status,created_at,product_id,sku,qty_ordered,price,discount_amount,row_total
             1,1,processing,2026-03-14 10:00:00,7,A1,2.0000,6.0000,2.0000,12.0000
             2,2,closed,2026-03-14 10:00:00,7,A1,1.0000,6.0000,0.0000,6.0000",
        ),
        (
            "Amazon orders",
            "amazon-order-id\tpurchase-date\tlast-updated-date\torder-status\tproduct-name\tsku\tasin\titem-status\tquantity\tcurrency\titem-price\tshipping-price\titem-promotion-discount
             1\t2026-03-14T10:00:00+00:00\t2026-03-16T10:00:00+00:00\tShipped\tMug\tA1\tB0A\tShipped\t2\tUSD\t12.0\t4.0\t2.0
             1\t2026-03-14T10:00:00+00:00\t2026-03-16T10:00:00+00:00\tShipped\tRug\tB2\tB0B\tCancelled\t0\t\t\t\t",
        ),
        (
            "eBay orders",
            "Sales Record Number,Order Number,Buyer Username,Item Number,Item Title,Custom Label,Quantity,Sold For,Shipping And Handling,Total Price,Sale Date
             101,1-1,ann,,,,2,$10.00,$4.00,$14.00,Mar-14-26
             101,1-1,ann,A1,Mug,,2,$5.00,,,Mar-14-26

             1,record(s) downloaded",
        ),
        (
            "Etsy order items",
            "Sale Date,Item Name,Buyer,Quantity,Price,Discount Amount,Order Shipping,Item Total,Currency,Transaction ID,Listing ID,Date Paid,Order ID,SKU
             03/14/26,Mug,Ann (ann),2,5.00,1.00,4.00,10,USD,31,A1,03/14/26,7,",
        ),
        (
            "Google Analytics 4 events, from BigQuery",
            r#"{"event_date": "20260314", "event_timestamp": "1773482400000000", "event_name": "purchase", "user_id": null, "user_pseudo_id": "1.2", "event_params": [{"key": "currency", "value": {"int_value": null, "string_value": "USD"}}], "items": [{"item_id": "A1", "price": 5, "quantity": "2", "item_revenue": 10, "discount": 1}]}"#,
        ),
        (
            "Naver Smartstore orders",
            "상품주문번호,주문번호,구매자ID,주문상태,결제일,상품번호,상품명,수량,옵션가격,상품가격,최종 상품별 총 주문금액,배송비 합계,클레임상태
             11,1,ab***,배송중,2026.03.14 10:00,A1,컵,2,1,6,10,3,
             21,2,cd***,배송완료,2026.03.14 10:00,A1,컵,1,0,6,6,3,반품완료",
        ),
        (
            "Coupang orders",
            "번호,묶음배송번호,주문번호,주문시 출고예정일,주문일,등록상품명,노출상품ID,옵션ID,결제액,배송비,구매수(수량),옵션판매가(판매단가),구매자
             1,5,7,2026-03-16,2026-03-14 10:00:00,컵,A1,9,10,3,2,6,김**",
        ),
        (
            "Cafe24 orders",
            "쇼핑몰,주문번호,품목별 주문번호,총 결제금액,상품번호,주문상품명,수량,판매가,발주일
             한국어,20260314-1,20260314-1-01,13,A1,컵,2,5,2026-03-14 10:00:00",
        ),
    ] {
        let contents = read(file);
        assert_eq!(contents.report.export.as_deref(), Some(platform));
        assert_eq!(days(&contents), ["2026-03-14 A1 orders=1 order_units=2 order_amount=10"], "{platform}");
    }
}

#[test]
fn a_google_analytics_report_gives_daily_totals() {
    let contents = read(
        "# Items\nDate,Item ID,Items viewed,Items added to cart,Items purchased,Item revenue\n\
         ,,9,3,2,10,Grand total\n20260314,A1,9,3,2,10",
    );
    assert_eq!(
        days(&contents),
        ["2026-03-14 A1 views=9 carts=3 orders=2 order_units=2 order_amount=10"]
    );
}

/// Each product as `id<parent name [categories] price`, with `off` if it is unavailable.
fn products(contents: &Contents) -> Vec<String> {
    let product = |(key, patch): &(u32, engine::ProductPatch)| {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        format!(
            "{}<{} {} [{}] {}{}",
            contents.ids.id(*key),
            text(&patch.parent_id),
            text(&patch.name),
            text(&patch.categories).replace('\n', "; "),
            patch.price.unwrap_or(0.0),
            if patch.available == Some(false) { " off" } else { "" }
        )
    };
    let mut products: Vec<_> = contents.catalog.iter().map(product).collect();
    products.sort();
    products
}

#[test]
fn each_platform_s_products_give_families_categories_and_what_is_on_sale() {
    let feed = ["A<tee Tee & top [Wear > Tops; Sale] 5", "B<tee Tee [Wear > Tops] 6 off"];
    for (file, expected) in [
        (
            "Handle,Title,Type,Published,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Status
             tee,Tee,\"Tops, plain\",TRUE,A,shopify,0,deny,5,,active
             Tee,,,,B,shopify,0,continue,6,,
             tee,,,,,,,,,https://example.com/2.jpg,
             cap,Cap,Hats,TRUE,,,0,deny,7,,active
             rug,Rug,Home,TRUE,C,,0,deny,8,,draft
             Total,,,,,,,,26,,",
            &["A<tee Tee [Tops, plain] 5 off", "B<tee Tee [Tops, plain] 6", "C<rug Rug [Home] 8 off", "cap< Cap [Hats] 7"][..],
        ),
        (
            "Title,URL handle,Type,Published on online store,Status,SKU,Price,Inventory tracker,Inventory quantity,Continue selling when out of stock
             Tee,tee,Tops,TRUE,Active,A,5,shopify,3,DENY
             ,tee,,,,B,6,shopify,0,DENY",
            &["A<tee Tee [Tops] 5", "B<tee Tee [Tops] 6 off"],
        ),
        (
            "ID,Type,SKU,Name,Published,In stock?,Stock,Regular price,Categories,Parent
             1,variable,TEE,Tee,1,1,,,\"Wear > Tops, Sale\",
             2,variation,,Tee - S,1,0,0,5,,id:1
             3,simple,CAP,Cap,-1,backorder,0,7,Hats,",
            &["2<TEE Tee - S [Wear > Tops; Sale] 5 off", "CAP< Cap [Hats] 7 off", "TEE< Tee [Wear > Tops; Sale] 0"],
        ),
        (
            "sku,store_view_code,attribute_set_code,product_type,categories,name,product_online,price,qty,is_in_stock,configurable_variations
             A,,Default,simple,,Tee S,2,5,4,1,
             TEE,,Default,configurable,Default Category/Wear/Tops,Tee,1,,0,1,\"sku=A,size=S\"
             TEE,de,Default,configurable,,Hemd,,,,,",
            &["A<TEE Tee S [Wear > Tops] 5 off", "TEE< Tee [Wear > Tops] 0"],
        ),
        (
            "상품코드,자체 상품코드,진열상태,판매상태,상품명,소비자가,판매가\nP1,,Y,Y,컵,9,5.00\nP2,,N,Y,쟁반,9,6.00",
            &["P1< 컵 [] 5", "P2< 쟁반 [] 6 off"],
        ),
        (
            "id\ttitle\tlink\tprice\tavailability\titem_group_id\tproduct_type
             A\tTee & top\thttps://example.com/a\t5.00 USD\tin_stock\ttee\tWear > Tops, Sale
             B\tTee\thttps://example.com/b\t6.00 USD\tout of stock\ttee\tWear > Tops",
            &feed,
        ),
        (
            r#"<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
             <item><g:id>A</g:id><title>Tee &amp; top</title><link>https://example.com/a</link><g:price>5.00 USD</g:price>
               <g:availability>in stock</g:availability><g:item_group_id>tee</g:item_group_id><g:shipping><g:price>9 USD</g:price></g:shipping>
               <g:product_type>Wear &gt; Tops</g:product_type><g:product_type>Sale</g:product_type></item>
             <item><g:id>B</g:id><title><![CDATA[Tee]]></title><g:price>6.00 USD</g:price><g:availability>out_of_stock</g:availability>
               <g:item_group_id>tee</g:item_group_id><g:product_type>Wear > Tops</g:product_type></item></channel></rss>"#,
            &feed,
        ),
    ] {
        let contents = read(file);
        assert!(contents.report.export.is_some(), "{file}");
        assert_eq!(products(&contents), expected, "{file}");
    }
}
