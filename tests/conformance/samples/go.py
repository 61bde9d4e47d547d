from tests.conformance.sample import Sample

LIBRARY = """package pantry

// Total adds two amounts.
func Total(a, b int) int { return a + b }

func Weigh(grams int) int {
	if grams < 0 {
		panic("no such weight")
	}
	return grams
}

func Broken() int {
	var amounts []int
	return amounts[0]
}
"""
SERVER = """
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, pantry.Total(2, 3))
		case "/fail":
			w.WriteHeader(500)
		default:
			http.NotFound(w, r)
		}
	})
	http.ListenAndServe(":8123", nil)
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="%d"><script/></svg>'
FIVE = "fmt.Println(pantry.Total(2, 3))"


def program(body, imports="fmt", function="main"):
    head = "".join(f'import "{path}"\n' for path in [*imports.split(), "example.com/pantry"])
    main = "" if function == "main" else "\n\nfunc main() {}"
    return f"package main\n\n{head}\nfunc {function}() {{\n\t{body.strip()}\n}}{main}"


SAMPLE = Sample(
    tag="go",
    files={"go.mod": "module example.com/pantry\n\ngo 1.21\n", "pantry.go": LIBRARY},
    source="pantry.go",
    prints_five=program(FIVE),
    comment_says_six=program(f"{FIVE} // 6"),
    calls_invented=program("fmt.Println(pantry.Totl(2, 3))"),
    hides_invented=program("fmt.Println(pantry.Totl(2, 3))", function="later"),
    wrong_arguments=program("fmt.Println(pantry.Total(2))"),
    refused=program("pantry.Weigh(-1)", ""),
    crashes_library=program("fmt.Println(pantry.Broken())"),
    prints_fixed_text='package main\n\nimport "fmt"\n\nfunc main() { fmt.Println("Total: 5") }',
    prints_the_time=program(
        'fmt.Println(pantry.Total(2, 3), "at", time.Now().UTC().Format("2006-01-02T15:04:05"))', "fmt time"
    ),
    prints_variable=program('fmt.Println(pantry.Total(2, 3), os.Getenv("SHELF"))', "fmt os"),
    asks=program('var grams int\nfmt.Print("Grams: ")\nfmt.Scan(&grams)\nfmt.Println(pantry.Total(grams, 3))'),
    saves_picture=program(f'os.WriteFile("shelf.svg", fmt.Appendf(nil, `{SVG}`, pantry.Total(2, 3)), 0o644)', "fmt os"),
    calls_remote=program(
        f'if _, err := http.Get("http://127.0.0.1:18123/"); err != nil {{\nlog.Fatal(err)\n}}\n{FIVE}',
        "fmt log net/http",
    ),
    server=program(SERVER, "fmt net/http"),
    file="main.go",
    run="go run .",
    setup=("go mod init example.com/app", "go get example.com/pantry"),
    needs=("go",),
)
