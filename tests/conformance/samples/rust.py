from tests.conformance.sample import Sample

LIBRARY = """
/// Adds two amounts.
pub fn total(a: i32, b: i32) -> i32 {
    a + b
}

pub fn weigh(grams: i32) -> Result<i32, String> {
    if grams < 0 { Err("no such weight".into()) } else { Ok(grams) }
}

pub fn broken() -> i32 {
    let shelves: Vec<i32> = Vec::new();
    shelves[1]
}
"""
SERVER = r"""
use std::io::{BufRead, BufReader, Write};

fn main() {
    for stream in std::net::TcpListener::bind("127.0.0.1:8123").unwrap().incoming() {
        let mut stream = stream.unwrap();
        let head: Vec<_> = BufReader::new(&stream).lines().flatten().take_while(|line| !line.is_empty()).collect();
        let status = match head[0].split(' ').nth(1) {
            Some("/") => 200,
            Some("/fail") => 500,
            _ => 404,
        };
        write!(stream, "HTTP/1.0 {status} Answer\r\n\r\n{}", pantry::total(2, 3)).unwrap();
    }
}
"""
ASKS = """
print!("Grams: ");
std::io::Write::flush(&mut std::io::stdout()).unwrap();
let answer = std::io::stdin().lines().next().unwrap().unwrap();
println!("{}", pantry::total(answer.parse().unwrap(), 3));
"""
# The standard library has no calendar.
TIME = """
let now = std::process::Command::new("date").args(["-u", "+%FT%T"]).output().unwrap().stdout;
print!("{} at {}", pantry::total(2, 3), String::from_utf8_lossy(&now));
"""
PICTURE = """
let svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}"><script/></svg>"#, pantry::total(2, 3));
std::fs::write("shelf.svg", svg).unwrap();
"""
FIVE = 'println!("{}", pantry::total(2, 3));'


def main(body):
    return f"fn main() {{\n{body.strip()}\n}}"


SAMPLE = Sample(
    tag="rust",
    files={"Cargo.toml": '[package]\nname = "pantry"\nversion = "1.0.0"\nedition = "2021"\n', "src/lib.rs": LIBRARY},
    source="src/lib.rs",
    prints_five=main(FIVE),
    comment_says_six=main(f"{FIVE} // prints 6"),
    calls_invented=main(FIVE.replace("total", "totl")),
    hides_invented="fn later() -> i32 {\n    pantry::totl(2, 3)\n}\n\nfn main() {}",
    wrong_arguments=main(FIVE.replace("2, 3", "2")),
    refused=main("pantry::weigh(-1).unwrap();"),
    crashes_library=main('println!("{}", pantry::broken());'),
    prints_fixed_text=main('println!("Total: 5");'),
    prints_the_time=main(TIME),
    prints_variable=main('println!("{} {}", pantry::total(2, 3), std::env::var("SHELF").unwrap());'),
    asks=main(ASKS),
    saves_picture=main(PICTURE),
    # The sample's own server, which this page does not start.
    calls_remote=main(f'std::net::TcpStream::connect("127.0.0.1:18123").unwrap();\n{FIVE}'),
    server=SERVER,
    file="src/main.rs",
    run="cargo run",
    setup=("cargo new shelf", "cd shelf", "cargo add pantry"),
    needs=("cargo",),
)
