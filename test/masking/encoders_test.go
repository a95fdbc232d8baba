//go:build unix

package masking_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"pentect/test/harness"
)

// An encoder is a command that prints $V in some form, and a pattern for all that masking may leave of it.
var encoders = []struct{ needs, command, left string }{
	{"base64", `echo "$V" | base64`, `§\n`},
	{"base64", `printf 'user:%s' "$V" | base64 -w 12`, `dXNlcj(ob?.{0,4}\n)?§\n?=*\n?`},
	{"base64", `printf %s "$V" | base64 | tr '+/' '-_' | tr -d =`, `§\n`},
	{"base64", `printf %s "$V" | base64 | base64`, `§.{0,4}\n`},
	{"xxd", `printf %s "$V" | xxd`, `00000000: §\n`},
	{"xxd", `printf %s "$V" | xxd -p -u`, `§\n`},
	{"xxd", `printf %s "$V" | xxd -i`, `  0x§\n`},
	{"od", `printf %s "$V" | od -An -v -tx1`, ` §\n`},
	{"od", `printf %s "$V" | od -v -tx1z`, `0000000 §\n[0-7]+\n`},
	{"od", `printf %s "$V" | od -v -x`, `0000000 §\n[0-7]+\n`},
	{"od", `printf %s "$V" | od -v -c`, `0000000 +§\n[0-7]+\n`},
	{"jq", `jq -n '{a: env.V}'`, `{\n  "a": "§"\n}\n`},
	{"jq", `jq -nac '{a: env.V} | tojson | tojson'`, `[{}a:"\\]+§[}"\\]+\n`},
	{"jq", `jq -nr 'env.V | @uri, @html, @sh'`, `§\n§\n'§'\n`},
	{"jq", `jq -nr '[env.V] | @csv, @tsv'`, `"§"\n§\n`},
	{"jq", `jq -nr 'env.V | @base64 | @uri'`, `§\n`},
	{"jq", `jq -nr '{a: env.V} | tojson | @base64'`, `eyJhIjoi§.{0,4}\n`},
	{"jq", `jq -nC 'env.V'`, "\x1b[[0-9;]*m\"§\"\x1b.0m\n"},
	{"python3", `python3 -c 'import os; v = os.environ["V"]; print(repr(v), v.encode(), [v])'`, `['"]§['"] b['"]§['"] \[['"]§['"]\]\n`},
	{"python3", `python3 -c 'import os, urllib.parse as u; v = os.environ["V"]; print(u.urlencode({"a": v}), u.quote(v))'`, `a=§ §\n`},
	{"python3", `python3 -c 'import os, html, shlex; v = os.environ["V"]; print(html.escape(v), shlex.quote(v))'`, `§ '?§'?\n`},
	{"python3", `python3 -c 'import os; print(os.environb[b"V"].hex(":"))'`, `§\n`},
	{"bash", `exec 2>&1; set -x; : "$V"`, `\+ : \$?'?§'?\n`},
	{"bash", `exec 2>&1; set -x; [[ x == "$V" ]] || :`, `\+ \[\[ x == \\?§ \]\]\n\+ :\n`},
	{"bash", `printf '%q\n' "$V"; declare -p V`, `(\$')?§'?\ndeclare -x V=(\$'|")§['"]\n`},
	{"fold", `echo "value = $V" | fold -b -w 20`, `value = §\n`},
	{"grep", `echo "$V" | grep -F --color=always -e "${V:5:3}"`, "§(\x1b[[0-9;]*m\x1b.K§){2}\n"},
	{"iconv", `echo "$V" | iconv -f UTF-8 -t UTF-16LE`, "§\x00\n\x00"},
	{"iconv", `echo "$V" | iconv -f UTF-8 -t UTF-16BE`, "\x00§\x00\n"},
	{"iconv", `printf %s "$V" | iconv -f UTF-8 -t UTF-16LE | base64`, `§.{0,4}\n`},
}

func TestRealEncoders(t *testing.T) {
	for name, value := range map[string]string{"token": harness.Token(), "password": password, "quotes": "it's$5`x9K ü` <&>!"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.Set("V", value)
			s.Env = append(s.Env, "V="+value, "LC_ALL=C.UTF-8")
			const separator = "\n(next)\n"
			var script strings.Builder
			for _, e := range encoders {
				harness.Need(t, e.needs)
				script.WriteString("(" + e.command + "); printf '" + separator + "'\n")
			}
			for i, masked := range strings.Split(shape(mask(s, s.Bash(script.String()).OK(t))), separator)[:len(encoders)] {
				if e := encoders[i]; !regexp.MustCompile(`\A` + e.left + `\z`).MatchString(masked) {
					t.Errorf("%s\n leaves %q", e.command, masked)
				}
			}
		})
	}
}

func TestKeyInJSONAndYAML(t *testing.T) {
	harness.Need(t, "jq")
	s := newSandbox(t)
	key := newKey(t)
	own := s.Set("KEY", key)
	s.Env = append(s.Env, "V="+key)

	harness.Equal(t, mask(s, key), own)
	inJSON := mask(s, s.Bash(`jq -nc '{key: env.V}'`).OK(t))
	harness.Equal(t, json.Valid([]byte(inJSON)), true)
	harness.Equal(t, shape(inJSON), `{"key":"-----BEGIN PRIVATE KEY-----\n§\n-----END PRIVATE KEY-----\n"}`+"\n")
	harness.Equal(t, shape(mask(s, s.Bash(`printf %s "$V" | sed 's/^/    /'; echo $V`).OK(t))),
		"    -----BEGIN PRIVATE KEY-----\n    §\n    -----END PRIVATE KEY-----\n-----BEGIN PRIVATE KEY----- § -----END PRIVATE KEY-----\n")
	numbered := mask(s, s.Bash(`printf %s "$V" | cat -n`).OK(t))
	harness.Equal(t, strings.Join(strings.FieldsFunc(shape(numbered), func(r rune) bool { return strings.ContainsRune("§ \t\n123456", r) }), " "),
		"-----BEGIN PRIVATE KEY----- -----END PRIVATE KEY-----")
}
