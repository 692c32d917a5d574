//! A picture for each generated product: its department's outline, in a colour of its own.

/// On a grid of 24 by 24.
#[rustfmt::skip]
const OUTLINES: [(&str, &str); 30] = [
    ("Sneakers", "M3 17V8h4q1 3 4 2l3 3q7 1 7 4zM3 17v1.5h18V17M11 10l-1.5 2M13 12l-1.5 1.5"),
    ("Coffee & Tea", "M5 10h11v5a4 4 0 0 1-4 4H9a4 4 0 0 1-4-4zM16 11a3 2.5 0 0 1 0 5M8 7V5M12 7V4"),
    ("Laptops", "M5 6h14v10H5zM5 16h14l2 3H3z"),
    ("Skincare", "M8 10h8v10H8zM10.5 10V7h3v3zM12 7V4h4"),
    ("Outerwear", "M9 4 5 6 3 16h3l1-6v10h10V10l1 6h3L19 6l-4-2-3 3zM12 7v13"),
    ("Snacks", "M6 4h12l-1 8 1 8H6l1-8zM6.5 6.5h11M6.5 17.5h11M12 10a2 2 0 1 0 .01 0"),
    ("Audio", "M4 13h4v7H4zM16 13h4v7h-4zM5 13v-1a7 7 0 0 1 14 0v1h-1a6 6.5 0 0 0-12 0z"),
    ("Kitchen", "M5 11h14v8H5zM3 13h2M19 13h2M5 11q7-6 14 0zM12 8V6"),
    ("Home Appliances", "M5 4h14v16H5zM5 8h14M12 10.5a3.5 3.5 0 1 0 .01 0M8 6h1"),
    ("Books", "M12 7Q8 4 3 6v12q5-2 9 1 4-3 9-1V6q-5-2-9 1zM12 7v12"),
    ("Bags", "M5 9h14l1 11H4zM9 9a3 5 0 0 1 6 0h-.5a2.5 4.5 0 0 0-5 0z"),
    ("Pet Supplies", "M12 12q5 3 5 6-1 2-5 1-4 1-5-1 0-3 5-6zM5 9a1.7 2 0 1 0 .01 0M9.5 5a1.7 2 0 1 0 .01 0M14.5 5a1.7 2 0 1 0 .01 0M19 9a1.7 2 0 1 0 .01 0"),
    ("Furniture", "M5 7h14v7H5zM3 11h3v3h12v-3h3v6H3zM5 17v2M19 17v2"),
    ("Toys", "M4 13h7v7H4zM13 13h7v7h-7zM12 4l5 7H7z"),
    ("Phones", "M8 3h8q1 0 1 1v16q0 1-1 1H8q-1 0-1-1V4q0-1 1-1zM11 5.5h2M10.5 18.5h3"),
    ("Makeup", "M8 14h8v7H8zM9 11h6v3H9zM10 11V6l4-3v8z"),
    ("Camping", "M12 5 3 19h18zM8.5 19 12 12l3.5 7"),
    ("Fresh Food", "M12 8C4 4 3 16 9 20q3-1 6 0c6-4 5-16-3-12zM12 8q0-4 4-4 0 3-4 4"),
    ("Fitness", "M5 7h3v10H5zM16 7h3v10h-3zM8 11h8v2H8zM3 10v4M21 10v4"),
    ("Bedding", "M3 13h18v4H3zM3 7v12M21 13v6M5 10h5v3H5z"),
    ("Gaming", "M7 8h10q4 0 4 8-1 3-5-1H8q-4 4-5 1 0-8 4-8zM8 10v3M6.5 11.5h3M15.5 11h.1M17 12.5h.1"),
    ("Baby", "M8 10h8v11H8zM8 8h8v2H8zM10 8l1-4h2l1 4zM13 14h3M13 17h3"),
    ("Supplements", "M7 8h10v12H7zM8 4h8v4H8zM12 12v4M10 14h4"),
    ("Watches", "M9 3h6v4.5l-3-1-3 1zM9 21h6v-4.5l-3 1-3-1zM12 6.5a5.5 5.5 0 1 0 .01 0M12 9v3M12 12h2"),
    ("Stationery", "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4M5 15l4 4"),
    ("Tops", "M9 5 3 8l2 4 2-1v9h10v-9l2 1 2-4-6-3q-3 3-6 0z"),
    ("Cleaning", "M10 9h4l2 5v7H8v-7zM9 4h8v3h-3v2h-4V7H9zM19.5 4l1-.5M19.5 7l1 .5"),
    ("Cameras", "M3 8h4l2-3h6l2 3h4v11H3zM12 9.5a3.5 3.5 0 1 0 .01 0"),
    ("Garden", "M7 14h10l-1.5 7h-7zM12 14V9M12 10Q6 10 6 5q6 0 6 5zM12 9q0-5 6-5 0 5-6 5z"),
    ("Car Care", "M3 16v-4l3-1 2-4h8l2 4 3 1v4zM6 11h12M7.5 14.5a2 2 0 1 0 .01 0M16.5 14.5a2 2 0 1 0 .01 0"),
];

/// An address that holds the picture itself, so that nothing has to serve it.
pub(crate) fn picture(department: &str, product: u32) -> Option<String> {
    let (_, outline) = OUTLINES.iter().find(|outline| outline.0 == department)?;
    // The golden angle keeps neighbours' colours apart.
    let hue = u64::from(product) * 137 % 360;
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-5 -5 34 34'>\
         <path d='M-5-5h34v34H-5z' fill='hsl({hue},42%,90%)'/>\
         <path d='{outline}' fill='hsl({hue},52%,68%)' stroke='hsl({hue},35%,28%)' \
         stroke-width='.8' stroke-linecap='round' stroke-linejoin='round'/></svg>"
    );
    let escaped = svg.replace('%', "%25").replace('<', "%3C").replace('>', "%3E");
    Some(format!("data:image/svg+xml,{}", escaped.replace(' ', "%20")))
}

#[cfg(test)]
mod tests {
    use crate::departments::DEPARTMENTS;

    #[test]
    fn every_department_has_a_picture() {
        for department in DEPARTMENTS {
            assert!(super::picture(department.name, 0).is_some(), "{}", department.name);
        }
    }
}
