trait Area {
    fn area(&self) -> i32;
}
struct Square(i32);
struct Dot;
impl Area for Square {
    fn area(&self) -> i32 {
        self.0 * self.0
    }
}
impl Area for Dot {
    fn area(&self) -> i32 {
        0
    }
}

fn largest<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

fn parse(text: &str) -> Result<i32, std::num::ParseIntError> {
    let n: i32 = text.parse()?; // @question
    let doubled = match n { 0 => 1, k => k * 2 }; // @choice
    let width = n.to_string().trim()
        .len(); // @ending
    match (n, doubled) {
        (0, k) | (k, 2) => assert!(k < 9 + width as i32), // @either
        _ => {}
    }
    Ok(doubled)
}

fn main() {
    for text in ["1", "0", "x"] {
        let _ = parse(text);
    }
    println!("{} {} {} {}", Square(2).area(), Dot.area(), largest(1, 2), largest(1.5, 0.5));
}
