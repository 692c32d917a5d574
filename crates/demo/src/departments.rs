//! The departments of the generated shop. Brands are made up, and prices are in won.

pub(crate) struct Department {
    pub name: &'static str,
    pub price: f32,
    /// The chances that a view leads to a like, a cart and an order.
    pub likes: f32,
    pub carts: f32,
    pub orders: f32,
    /// The share of its shoppers who are women, and their usual age.
    pub women: f32,
    pub age: f32,
    pub items: [&'static str; 4],
}

const fn department(name: &'static str, numbers: [f32; 6], items: [&'static str; 4]) -> Department {
    let [price, likes, carts, orders, women, age] = numbers;
    Department { name, price, likes, carts, orders, women, age, items }
}

impl Department {
    /// The category above it.
    pub fn floor(&self) -> &'static str {
        match self.name {
            "Sneakers" | "Outerwear" | "Bags" | "Watches" | "Tops" => "Fashion",
            "Coffee & Tea" | "Snacks" | "Fresh Food" | "Supplements" => "Food",
            "Laptops" | "Audio" | "Phones" | "Gaming" | "Cameras" => "Electronics",
            "Skincare" | "Makeup" => "Beauty",
            "Books" | "Toys" | "Camping" | "Fitness" | "Stationery" => "Leisure",
            _ => "Home",
        }
    }

    pub fn has_sizes(&self) -> bool {
        matches!(self.name, "Sneakers" | "Outerwear" | "Tops")
    }
}

/// Popularity is dealt out in this order. Some goods are mostly looked at, some are bought often
/// and some are dear, which is why the three modes disagree.
#[rustfmt::skip]
pub(crate) const DEPARTMENTS: [Department; 30] = [
    department("Sneakers", [139_000.0, 0.07, 0.03, 0.006, 0.45, 26.0], ["Court Sneakers", "Trail Runners", "High-Top Sneakers", "Slip-Ons"]),
    department("Coffee & Tea", [28_900.0, 0.02, 0.11, 0.085, 0.55, 38.0], ["Coffee Capsules", "Drip Bags", "Barley Tea", "Cold Brew"]),
    department("Laptops", [2_890_000.0, 0.04, 0.03, 0.012, 0.38, 31.0], ["16-inch Laptop", "14-inch Ultrabook", "Convertible Laptop", "Workstation Laptop"]),
    department("Skincare", [32_000.0, 0.06, 0.09, 0.05, 0.82, 30.0], ["Sun Cream", "Hydrating Serum", "Sheet Masks", "Cleansing Foam"]),
    department("Outerwear", [189_000.0, 0.08, 0.04, 0.01, 0.58, 33.0], ["Down Parka", "Wool Coat", "Fleece Jacket", "Rain Shell"]),
    department("Snacks", [9_900.0, 0.02, 0.16, 0.12, 0.52, 25.0], ["Seaweed Crisps", "Almond Mix", "Rice Crackers", "Dark Chocolate"]),
    department("Audio", [229_000.0, 0.05, 0.05, 0.015, 0.36, 27.0], ["Wireless Earbuds", "Over-Ear Headphones", "Bookshelf Speakers", "Soundbar"]),
    department("Kitchen", [59_000.0, 0.04, 0.07, 0.03, 0.68, 44.0], ["Frying Pan", "Chef's Knife", "Food Containers", "Dutch Oven"]),
    department("Home Appliances", [790_000.0, 0.03, 0.03, 0.008, 0.52, 43.0], ["Robot Vacuum", "Air Purifier", "Dehumidifier", "Rice Cooker"]),
    department("Books", [16_800.0, 0.05, 0.1, 0.07, 0.54, 37.0], ["Cookbook", "Travel Guide", "Short Stories", "Picture Atlas"]),
    department("Bags", [119_000.0, 0.09, 0.04, 0.01, 0.74, 29.0], ["Tote Bag", "Daypack", "Crossbody Bag", "Carry-On Case"]),
    department("Pet Supplies", [36_000.0, 0.03, 0.14, 0.1, 0.62, 36.0], ["Cat Litter", "Dog Treats", "Scratching Post", "Harness"]),
    department("Furniture", [420_000.0, 0.07, 0.03, 0.005, 0.57, 38.0], ["Desk Chair", "Oak Table", "Bookcase", "Two-Seat Sofa"]),
    department("Toys", [42_000.0, 0.05, 0.08, 0.04, 0.55, 36.0], ["Building Blocks", "Plush Bear", "Train Set", "Jigsaw"]),
    department("Phones", [1_190_000.0, 0.03, 0.02, 0.005, 0.45, 28.0], ["Smartphone", "Folding Phone", "Compact Phone", "Rugged Phone"]),
    department("Makeup", [24_000.0, 0.08, 0.09, 0.045, 0.92, 23.0], ["Lip Tint", "Cushion Foundation", "Eye Palette", "Mascara"]),
    department("Camping", [159_000.0, 0.06, 0.05, 0.012, 0.33, 41.0], ["Dome Tent", "Folding Chair", "Lantern", "Sleeping Bag"]),
    department("Fresh Food", [19_900.0, 0.01, 0.2, 0.15, 0.66, 47.0], ["Strawberries", "Tangerines", "Free-Range Eggs", "Kimchi"]),
    department("Fitness", [49_000.0, 0.04, 0.06, 0.025, 0.48, 31.0], ["Yoga Mat", "Dumbbells", "Foam Roller", "Resistance Bands"]),
    department("Bedding", [89_000.0, 0.05, 0.06, 0.02, 0.66, 40.0], ["Duvet", "Pillow", "Mattress Topper", "Linen Sheets"]),
    department("Gaming", [69_000.0, 0.06, 0.06, 0.025, 0.22, 21.0], ["Controller", "Mechanical Keyboard", "Gaming Mouse", "Headset"]),
    department("Baby", [39_000.0, 0.03, 0.16, 0.12, 0.74, 34.0], ["Nappies", "Wet Wipes", "Feeding Bottle", "Swaddle"]),
    department("Supplements", [34_000.0, 0.02, 0.12, 0.09, 0.56, 53.0], ["Multivitamin", "Omega-3", "Red Ginseng", "Probiotics"]),
    department("Watches", [349_000.0, 0.08, 0.02, 0.004, 0.34, 36.0], ["Field Watch", "Smartwatch", "Diver's Watch", "Dress Watch"]),
    department("Stationery", [7_900.0, 0.06, 0.11, 0.07, 0.68, 19.0], ["Gel Pens", "Weekly Planner", "Notebook", "Sticky Notes"]),
    department("Tops", [39_000.0, 0.07, 0.07, 0.025, 0.58, 27.0], ["Cotton Tee", "Oxford Shirt", "Knit Sweater", "Hoodie"]),
    department("Cleaning", [14_900.0, 0.01, 0.18, 0.14, 0.63, 46.0], ["Laundry Pods", "Dish Soap", "Paper Towels", "Mop Pads"]),
    department("Cameras", [980_000.0, 0.06, 0.02, 0.003, 0.35, 37.0], ["Mirrorless Camera", "Prime Lens", "Action Camera", "Instant Camera"]),
    department("Garden", [22_000.0, 0.05, 0.07, 0.035, 0.58, 56.0], ["Planter", "Potting Mix", "Pruning Shears", "Herb Kit"]),
    department("Car Care", [27_000.0, 0.02, 0.08, 0.05, 0.2, 45.0], ["Wiper Blades", "Phone Mount", "Car Shampoo", "Tyre Inflator"]),
];

#[rustfmt::skip]
pub(crate) const BRANDS: [&str; 17] = [
    "Norvale", "Haneul & Co", "Brightmoss", "Oakhollow", "Tidewell", "Marubit", "Kestrane", "Solbaram", "Fernlow",
    "Quillet", "Dorandoran", "Averlin", "Pinewick", "Lumeno", "Garamsol", "Westerby", "Ondaly",
];

#[rustfmt::skip]
pub(crate) const FINISHES: [&str; 20] = [
    "Classic", "Everyday", "Studio", "Essential", "Signature", "Urban", "Premium", "Simple", "Heritage", "Modern",
    "Select", "Original", "Weekend", "Nordic", "Deluxe", "Daily", "Prime", "Coastal", "Alpine", "Limited",
];
