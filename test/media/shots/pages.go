package shots

import (
	_ "embed"
	"fmt"
	"html"
	"math/rand/v2"
	"slices"
	"strings"
)

//go:embed page.css
var styleSheet string

// Page is a screen to render. Each secret is in an element of the class "secret", in order.
type Page struct {
	Name          string
	HTML          string
	Width, Height int     // in CSS pixels
	Scale         float64 // device pixels to a CSS pixel
	JPEG          bool
	Secrets       []Secret
}

type theme struct{ name, back, fore, panel, dim, accent, literal string }

type screen struct {
	width, height int
	scale         float64
}

// NewPage makes page number n of the series that seed names. Every fourth has no secret.
func NewPage(seed uint64, n int) Page {
	w := writer{dice: dice{rand.New(rand.NewPCG(seed, uint64(n)))}}
	d := w.dice
	if n%4 != 3 {
		w.toPlant = 1 + d.IntN(3)
	}
	colours := pick(d,
		theme{"black", "#000", "#ccc", "#222", "#777", "#5c5cff", "#0c0"},
		theme{"charcoal", "#1e1e1e", "#d4d4d4", "#333", "#6a9955", "#569cd6", "#ce9178"},
		theme{"aubergine", "#300a24", "#fff", "#3c3b37", "#888a85", "#729fcf", "#8ae234"},
		theme{"teal", "#002b36", "#839496", "#073642", "#586e75", "#268bd2", "#2aa198"},
		theme{"cream", "#fdf6e3", "#657b83", "#eee8d5", "#93a1a1", "#268bd2", "#2aa198"},
		theme{"white", "#fff", "#1f2328", "#f0f2f5", "#6e7781", "#0550ae", "#a31515"},
	)
	mono := pick(d, "DejaVu Sans Mono", "Liberation Mono", "JetBrains Mono", "Fira Code", "Hack")
	sans := pick(d, "DejaVu Sans", "Liberation Sans", "Inter", "Roboto")
	size := pick(d, 11, 12, 13, 14, 16, 18)
	display := pick(d, screen{1920, 1080, 1}, screen{1280, 720, 1}, screen{900, 640, 1}, screen{1280, 720, 1.5}, screen{1200, 750, 2})
	kind := []string{"terminal", "editor", "settings"}[n%3]
	body := map[string]func() string{"terminal": w.terminal, "editor": w.editor, "settings": w.settings}[kind]()
	variables := fmt.Sprintf("--back:%s;--fore:%s;--panel:%s;--dim:%s;--accent:%s;--literal:%s;--mono:'%s';--sans:'%s';--size:%dpx;--leading:%s",
		colours.back, colours.fore, colours.panel, colours.dim, colours.accent, colours.literal, mono, sans, size, pick(d, "1.15", "1.3", "1.5"))
	return Page{
		Name:  strings.ReplaceAll(fmt.Sprintf("%03d-%s-%s-%s-%dpx-%gx", n, kind, colours.name, mono, size, display.scale), " ", ""),
		HTML:  fmt.Sprintf(`<!doctype html><meta charset="utf-8"><style>%s</style><body style="%s">%s`, styleSheet, variables, body),
		Width: display.width, Height: display.height, Scale: display.scale,
		JPEG:    d.IntN(6) == 0,
		Secrets: w.planted,
	}
}

type writer struct {
	dice
	toPlant int
	planted []Secret
}

// rows returns n rows, of which some near the top, where no screen cuts them off, show a secret.
func (w *writer) rows(n, top int, plain func() string, secret func(name, value string) string) string {
	places := w.Perm(top)[:w.toPlant]
	var rows strings.Builder
	for row := range n {
		if !slices.Contains(places, row) {
			rows.WriteString(plain())
			continue
		}
		s := w.secret()
		w.planted = append(w.planted, s)
		rows.WriteString(secret(s.Name, `<span class="secret">`+html.EscapeString(s.Value)+`</span>`))
	}
	return rows.String()
}

func (w *writer) terminal() string {
	const prompt = `<u>dev@build</u>:<b>~/src/shop</b>$ `
	plain := func() string {
		return pick(w.dice,
			prompt+"git log -1\ncommit "+w.text(hex, 40),
			prompt+"go test ./...\nok      shop/internal/token   0."+w.text(digits, 3)+"s",
			prompt+"export NODE_ENV=production",
			prompt+`curl -H "Authorization: Bearer $API_TOKEN" https://api.example.com/v1/orders`,
			"-rw-r--r--  1 dev dev  "+w.text(digits, 4)+" Mar  3 09:41 docker-compose.override.yml",
			"<i>2025-03-03T09:41:07Z</i> INFO request_id="+w.uuid()+" status=200 path=/login",
			"Digest: sha256:"+w.text(hex, 64),
			"checkout-"+w.text(hex, 9)+"-x7k2p   1/1   Running   0   3d4h",
			"error: the password was not accepted, and the token has expired",
			"",
		) + "\n"
	}
	secret := func(name, value string) string {
		return pick(w.dice, prompt+"export "+name+"="+value, name+"="+value, strings.ToLower(name)+": "+value,
			`<i>2025-03-03T09:41:09Z</i> DEBUG loaded config `+strings.ToLower(name)+`="`+value+`" retries=3`) + "\n"
	}
	return `<header>dev@build: ~/src/shop</header><pre class="terminal">` + w.rows(16+w.IntN(20), 10, plain, secret) + `</pre>`
}

func (w *writer) editor() string {
	plain := func() string {
		return "<li>" + pick(w.dice,
			`<b>import</b> { createClient } <b>from</b> <u>"./client"</u>;`,
			`<b>const</b> apiKey = process.env.API_KEY;`,
			`<b>const</b> token = <b>await</b> refreshAccessToken(session);`,
			`  <i>// Rotate the secret before it expires.</i>`,
			`  integrity: <u>"sha512-`+w.text(alnum+"+/", 86)+`=="</u>,`,
			`  projectId: <u>"`+w.uuid()+`"</u>,`,
			`  password: z.string().min(12),`,
			`  <b>if</b> (!response.ok) <b>throw new</b> Error(<u>"request failed"</u>);`,
			`}`, " ",
		)
	}
	secret := func(name, value string) string {
		return "<li>" + pick(w.dice, `<b>const</b> `+name+` = <u>"`+value+`"</u>;`, `  <u>"`+strings.ToLower(name)+`"</u>: <u>"`+value+`"</u>,`,
			`  <i>// `+name+`=`+value+`</i>`)
	}
	return `<header>config.ts - shop</header><main><nav>EXPLORER<p>src<p class="on">config.ts<p>secrets.test.ts<p>package.json<p>.env.example</nav><ol>` +
		w.rows(16+w.IntN(20), 12, plain, secret) + `</ol></main>`
}

func (w *writer) settings() string {
	layout := pick(w.dice, "above", "beside")
	face := pick(w.dice, "code", "span")
	field := func(label, value string) string {
		return `<div class="field ` + layout + `"><label>` + label + `</label><div><` + face + ` class="input">` + value + `</` + face + `><button>Copy</button></div></div>`
	}
	plain := func() string {
		return pick(w.dice,
			field("Project ID", w.uuid()), field("Webhook URL", "https://shop.example.com/hooks/orders"),
			field("Password", strings.Repeat("•", 14)), field("Token name", "Deploy from staging"),
			field("API key", "Not created yet"), field("Last deployed commit", w.text(hex, 40)),
		)
	}
	secret := func(name, value string) string {
		return field(name[:1]+strings.ToLower(strings.ReplaceAll(name[1:], "_", " ")), value)
	}
	return `<header>Dashboard</header><main><nav>Settings<p>General<p class="on">API keys<p>Billing<p>Members</nav><section><h1>API keys</h1>` +
		`<p><i>Keep your secret keys safe. They are shown only once.</i></p>` + w.rows(6, 4, plain, secret) + `</section></main>`
}
