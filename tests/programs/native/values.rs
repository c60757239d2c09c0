#![allow(dead_code, unused_variables)]
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

struct Point { x: i32, y: i32 }
struct Meters(f64);
enum Size { Small, Large }
enum Shape { Dot, Circle(f64), Square { side: u8 } }

fn square(n: i32) -> i32 {
    let result = n * n; // @square
    result
}

fn halves(n: i32) -> (i32, i32) {
    (n / 2, n - n / 2)
}

fn values() {
    let text = String::from("café \"x\"\n");
    let slice = "abc";
    let letter = 'é';
    let numbers = vec![1, 2, 3];
    let part = &numbers[1..];
    let words = vec![String::from("a"), String::new()];
    let many = vec![7u8; 100000];
    let fixed = [4, 5];
    let mut queue = VecDeque::from([2, 3]);
    queue.push_front(1);
    let hashed = HashMap::from([("one", 1)]);
    let unique = HashSet::from([5]);
    let table = BTreeMap::from([("a", 1), ("b", 2)]);
    let tall: BTreeSet<u32> = (0..500).collect();
    let some = Some(5);
    let nothing: Option<i32> = None;
    let some_text = Some(String::from("hi"));
    let some_empty = Some(String::new());
    let no_text: Option<String> = None;
    let no_box: Option<Box<i32>> = None;
    let failed: Result<i32, String> = Err(String::from("bad"));
    let pair = (1, 0.5);
    let unit = ();
    let point = Point { x: 3, y: 4 };
    let borrowed = &point;
    let boxed = Box::new(Point { x: 1, y: 2 });
    let shared = Rc::new(RefCell::new(vec![1]));
    let locked = Arc::new(Mutex::new(6));
    let interned: Rc<str> = "rc".into();
    let frozen: Arc<[i8]> = vec![-4, 5].into();
    let path = std::path::PathBuf::from("/a/b");
    let length = Meters(1.5);
    let size = Size::Large;
    let shapes = [Shape::Dot, Shape::Circle(2.0), Shape::Square { side: 3 }];
    let some_shapes = &shapes[1..];
    let maybes = vec![Some(1), None, Some(3)];
    let by_size = BTreeMap::from([(1, Some('a')), (2, None)]);
    let no_shapes: Vec<Shape> = Vec::new();
    let no_names: HashMap<i32, Shape> = HashMap::new();
    let n = 1;
    let n = n + 9;
    let squared = square(n); // @values
    halves(n);
    for i in 0..3 {
        println!("{}", numbers[i]); // @loop
    }
}

fn tally(counts: &mut HashMap<String, u64>, name: &str, unused: String) {
    let count = counts.entry(name.to_string()).or_insert(0); // @tally
    *count += 1;
}

fn fail(code: usize) -> i32 {
    let numbers = vec![1, 2, 3];
    numbers[code] // @panic
}

fn main() {
    if std::env::args().nth(1).unwrap() == "panic" { // @main
        fail(7);
    }
    values();
    tally(&mut HashMap::new(), "a", String::new());
}
