package fill

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

// filled returns template with the values in the places of its § signs. The last value fills all that remain.
func filled(format Format, template string, origin Origin, values ...string) (string, error) {
	const reference = "<<V_0123456789abcdef>>"
	var text []byte
	var holes []Hole
	for i, part := range strings.Split(template, "§") {
		if i > 0 {
			value := values[min(i, len(values))-1]
			holes = append(holes, Hole{len(text), len(text) + len(reference), []byte(value), origin})
			text = append(text, reference...)
		}
		text = append(text, part...)
	}
	edits, err := format.Edits(text, holes)
	var result strings.Builder
	done := 0
	for _, edit := range edits {
		result.Write(text[done:edit.Start])
		result.Write(edit.Text)
		done = edit.End
	}
	result.Write(text[done:])
	return result.String(), err
}

const refused = "refused"

type example struct {
	format                Format
	template, value, want string
}

func check(t *testing.T, origin Origin, examples []example) {
	t.Helper()
	for _, e := range examples {
		got, err := filled(e.format, e.template, origin, e.value)
		if err != nil {
			got = refused
		}
		if got != e.want {
			t.Errorf("%s %q with %q\ngot  %q\nwant %q", e.format, e.template, e.value, got, e.want)
		}
	}
}

func TestOnlyWhatNeedsItIsChanged(t *testing.T) {
	check(t, Exact, []example{
		{"yaml", "a: §\n", "sk-a1/b+c=", "a: sk-a1/b+c=\n"},
		{"yaml", "a: §\nb: [§]", "5432", "a: 5432\nb: [5432]"},
		{"yaml", "a: §", "true", "a: true"},
		{"yaml", "\ufeffa: §\r\nb: |\r\n  §\r\nc: 1\r\n", "x #y", "\ufeffa: \"x #y\"\r\nb: |\r\n  x #y\r\nc: 1\r\n"},
		{"yaml", "{{- if .on }}\na: §\n{{- end }}", "x #y", "{{- if .on }}\na: \"x #y\"\n{{- end }}"},
		{"yaml", "key: |\n  §\nnext: 1", "A\nB\n", "key: |\n  A\n  B\n  \nnext: 1"},
		{"json", `{"a": §}`, "5432", `{"a": 5432}`},
		{"json", `{"a": §}`, `{"b": 1}`, `{"a": {"b": 1}}`},
		{"json", `{"a": §}`, `b"c`, `{"a": "b\"c"}`},
		{"toml", "a = §", "0123", `a = "0123"`},
		{"toml", "a = §", "5432", "a = 5432"},
		{Dotenv, "A=§\r\nB=\"§\"\r\n", "a b", "A='a b'\r\nB=\"a b\"\r\n"},
		{Dotenv, "A=${B}/§", "a b", `A="${B}/a b"`},
		{Dotenv, "A=pg://u:§@${HOST}/x", "p@ss&Zq$7x", "A=pg://u:p%40ss%26Zq%247x@${HOST}/x"},
		{"shell", "A=§ # §", "a b", "A='a b' # a b"},
		{"shell", `A="${A:-§}"`, "abc", `A="${A:-abc}"`},
		{"properties", "# §\na=§", ` é\`, "#  é\\\na=\\ \\u00e9\\\\"},
		{"hcl", `a = "${b}§"`, `${c}"`, `a = "${b}$\u007bc}\""`},
		{"csharp", `a = @"\§"; b = $"{c}§";`, `{"`, `a = @"\{"""; b = $"{c}{{\"";`},
		{"kotlin", `a = "$b §"`, `$c`, `a = "$b \$c"`},
		{"rust", `const A: &'static str = "it's §";`, "\"\x01", `const A: &'static str = "it's \"\u{1}";`},
		{"json", `["Server=db;Password=§", "password=§"]`, "a b", `["Server=db;Password=a b", "password=a b"]`},
		{"shell", "tool --host=db password=§", "a b", "tool --host=db password='a b'"},
		{"json", "§\n", `a"b`, "a\"b\n"},
		{Raw, `{"a": "x://u:§@h"}`, `"@`, `{"a": "x://u:"@@h"}`},
	})
}

func TestJSONInsideAString(t *testing.T) {
	check(t, Exact, []example{
		{"shell", `curl -d '{"a": "b", "p": "§"}'`, `"'\`, `curl -d '{"a": "b", "p": "\"'\''\\"}'`},
		{"shell", `curl -d "{\"a\":\"$B\",\"p\":\"x §\"}"`, `"$`, `curl -d "{\"a\":\"$B\",\"p\":\"x \\\"\$\"}"`},
		{"json", `{"body": "{\"p\":\"§\"}", "p": "§"}`, `"`, `{"body": "{\"p\":\"\\\"\"}", "p": "\""}`},
		{"yaml", `a: '{"p": "§"}'`, "a\nb", `a: "{\"p\": \"a\\nb\"}"`},
		{"python", `a = '{"p": "§"}'`, `\`, `a = '{"p": "\\\\"}'`},
		{"shell", `echo '{"p": "x"} §'`, `"`, `echo '{"p": "x"} "'`},
		{Dotenv, `A='{"p": "§"}'`, `"`, `A='{"p": "\""}'`},
	})
}

func TestURLs(t *testing.T) {
	check(t, Exact, []example{
		{Text, "https://§/x", "db:5432", "https://db:5432/x"},
		{Text, "https://§@h", "user:p@ss", "https://user:p%40ss@h"},
		{Text, "https://§:§@h", "a:b", "https://a%3Ab:a%3Ab@h"},
		{Text, "https://h/services/§", "T1/B2/x y", "https://h/services/T1/B2/x%20y"},
		{Text, "https://h/b?§", "sv=1&sig=a%2B", "https://h/b?sv=1&sig=a%2B"},
		{Text, "jdbc:sqlserver://h;password=§;user=a@b", "a&b", "jdbc:sqlserver://h;password=a&b;user=a@b"},
		{Text, "https://h/?a=1 §", "a&b", "https://h/?a=1 a&b"},
		{"json", `["https://h/?a=1\n§"]`, "a&b", `["https://h/?a=1\na&b"]`},
	})
}

func TestUnknownFormat(t *testing.T) {
	check(t, Exact, []example{
		{Unknown, "Authorization: Bearer §", "sk-a1/b+c=", "Authorization: Bearer sk-a1/b+c="},
		{Unknown, "user\n§\n", "a #b", "user\na #b\n"},
		{Unknown, `{"a": "§"}`, `"`, `{"a": "\""}`},
		{Unknown, "{}\n[\"§\"]\n", `"`, "{}\n[\"\\\"\"]\n"},
		{Unknown, "#!/usr/bin/env bash\nA=§", "a b", "#!/usr/bin/env bash\nA='a b'"},
		{Unknown, "#!/usr/bin/python3\na='§'", "'", "#!/usr/bin/python3\na='\\''"},
		{Unknown, "<?xml?><a>§</a>", "&", "<?xml?><a>&amp;</a>"},
		{Unknown, "password: §", "a #b", refused},
		{Unknown, "password: §", "0123", refused},
		{Unknown, `PW="§"`, "a$b", refused},
		{Unknown, "key: |\n  §", "a\nb", refused},
	})
}

func TestWhatCannotBeWrittenIsRefused(t *testing.T) {
	check(t, Exact, []example{
		{Dotenv, "A=§", `'$`, refused},
		{Dotenv, `A="${B}§"`, "$", refused},
		{"shell", `A="${A:-§}"`, "a}b", refused},
		{"shell", "A=`echo §`", "a b", refused},
		{"shell", `A="\§"`, "$b", refused},
		{"shell", `A="$§"`, "(id)", refused},
		{"shell", "if A=§", "a b", refused},
		{"shell", "# §\nls", "a\nb", refused},
		{"shell", "cat <<EOF\npw=\"§\"\nEOF", `a"b`, refused},
		{"yaml", "run: |\n  PW=\"§\"", "a$b", refused},
		{"yaml", "a: \"§", "a b", refused},
		{"json", `["§"]`, "\xff", refused},
		{"xml", "<a>§</a>", "\x01", refused},
		{"python", "a = §", "b c", refused},
		{"php", `$a = "$user§";`, "abc", refused},
		{"powershell", `$a = "$user§"`, "abc", refused},
		{"c", `R"x(§)x"`, `\`, refused},
		{"jsx", `<A b="§"/>`, `\`, refused},
		{"json", `{"db": "Server=db;User Id=sa;Password=§;"}`, "a;b", refused},
		{Dotenv, "DB=jdbc:sqlserver://db;password=§", "a;b", refused},
		{"yaml", "dsn: host=db password=§ user=app", "a b", refused},
		{"sql", "select '§'", `\`, refused},
	})
	_, err := filled("toml", "a = 1\nb = '§'", Exact, "s3cret'")
	if e, ok := errors.AsType[*Error](err); !ok || e.Line != 2 || strings.Contains(e.Error(), "s3cret") {
		t.Errorf("got %#v", err)
	}
}

func TestFoundValuesKeepTheirEscapes(t *testing.T) {
	check(t, Found, []example{
		{"json", `["§"]`, `a\"b\u00e9`, `["a\"b\u00e9"]`},
		{"json", `["§"]`, `a\zb`, `["a\\zb"]`},
		{"xml", "<a>§</a>", "a&amp;b", "<a>a&amp;b</a>"},
		{"xml", "<a>§</a>", "a&b", "<a>a&amp;b</a>"},
		{"shell", `A="§"`, `a\$b`, `A="a\$b"`},
		{"shell", `A="§"`, `a$b`, `A="a\$b"`},
		{"compose", "a: §", "a$$b", "a: a$$b"},
		{"properties", "a=§", `c2Vj\=\=`, `a=c2Vj\=\=`},
		{"hcl", `a = "§"`, "x$${y}", `a = "x$${y}"`},
		{Dotenv, `A="§"`, `a\nb`, `A="a\nb"`},
		{"yaml", "a: |\n  §", "A\n  B", "a: |\n  A\n  B"},
		{Text, "x://u:§@h", "a%40b", "x://u:a%40b@h"},
		{Text, "x://u:§@h", "a@b", "x://u:a%40b@h"},
	})
}

func TestVerbatimIsNeverChanged(t *testing.T) {
	const value = "'\"$ #&\\\n\xff"
	for _, name := range append(Formats(), "") {
		const template = "a: §\nb=\"§\" x://u:§@h\n"
		check(t, Verbatim, []example{{Format(name), template, value, strings.ReplaceAll(template, "§", value)}})
	}
}

func TestForFile(t *testing.T) {
	for name, want := range map[string]Format{
		".env": Dotenv, "app/.env.local": Dotenv, "prod.env": Dotenv, "A.YML": "yaml", "app.yml.tmpl": "yaml", "env.json": "json",
		"compose.yaml": "compose", "docker-compose.prod.yml": "compose", ".bashrc": "shell", "go": Unknown, "a.json/b": Unknown, "": Unknown,
	} {
		if got := ForFile(name); got != want {
			t.Errorf("%q is %q, not %q", name, got, want)
		}
	}
}

func FuzzEdits(f *testing.F) {
	for i, name := range Formats() {
		f.Add(uint8(i), "a: '§' # §\n- |\n  \"§\\", name+"'\"\n")
	}
	f.Fuzz(func(t *testing.T, format uint8, template, value string) {
		names := append(Formats(), "")
		// Edits that overlap or are out of order make this panic.
		_, _ = filled(Format(names[int(format)%len(names)]), template, Exact, value)
	})
}

func TestBrokenSyntaxGivesOrderlyEdits(t *testing.T) {
	pieces := strings.Split("§,§,§, ,\n,\n  ,\r\n,a,a: ,a=,- ,#,',\",`,\\,$,${,$(,{,},[,],),|,>2,:,<<A,<<-A,\nA,<!--,<![CDATA[,/,/*,://,@,\xff,\x00", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var template strings.Builder
		for range 1 + random.IntN(10) {
			template.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, name := range append(Formats(), "") {
			got, _ := filled(Format(name), template.String(), Exact, "Z'\n #")
			if want := strings.Count(template.String(), "§"); !strings.Contains(got, "<<V_") && strings.Count(got, "Z") != want {
				t.Errorf("%s %q became %q", name, &template, got)
			}
		}
	}
}
