package mask

import (
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pentect/bindings"
	"pentect/broker/detect"
)

func TestExactCopyGetsItsOwnHandle(t *testing.T) {
	r := seeded(1)
	key := randomKey(r)
	for name, value := range map[string]string{
		"token":             randomText(r, alnum, 35),
		"password":          password,
		"short":             "x7!",
		"symbols":           `"'+\`,
		"key":               key,
		"trimmed key":       strings.TrimSpace(key),
		"CRLF key":          strings.ReplaceAll(key, "\n", "\r\n"),
		"escaped key":       strings.ReplaceAll(key, "\n", `\n`),
		"URL":               "postgres://app:" + randomText(r, alnum, 12) + "@db.example.com:5432/app",
		"URL with a word":   "postgres://postgres:postgres@localhost/app",
		"plain URL":         "https://internal.example.com/status",
		"JSON":              "{\n  \"user\": \"app\",\n  \"password\": \"" + randomText(r, alnum, 12) + "\"\n}\n",
		"connection string": "Server=db;User Id=app;Password=" + randomText(r, alnum, 12) + ";",
		"padded":            "\t " + randomText(r, alnum, 12) + " \n",
		"coloured":          "ab\x1b[0m" + randomText(r, alnum, 12),
		"binary":            string(randomBytes(r, 64)),
		"sentence":          "correct horse battery staple",
		"monotonous":        strings.Repeat("a", 1000),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession()
			h := s.set("VALUE", value)
			if got, want := s.check(t, "("+value+")\n"), "("+h+")\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestLargestValue(t *testing.T) {
	r := seeded(1)
	s := newSession()
	value := string(randomBytes(r, MaxSpan))
	h := s.set("VALUE", value)
	if got := s.writes(false, chunks(value+"\n", 1000)...); got != h+"\n" {
		t.Errorf("got %.200q", got)
	}
	encoded := toBase64(value) + "\n"
	masked := s.writes(false, chunks(encoded, 100_000)...)
	if shape(masked) != "§§\n" || s.resolve(masked) != encoded || s.mask(encoded) != masked {
		t.Errorf("a copy longer than MaxSpan gives %.200q", masked)
	}
}

func TestKey(t *testing.T) {
	r := seeded(1)
	s := newSession()
	key := randomKey(r)
	s.set("KEY", key)
	const begin, end = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"
	for _, separator := range []string{"\r\n", " ", "", `\n`, "\n    ", "\n> "} {
		s.expect(t, strings.ReplaceAll(key, "\n", separator), begin+separator+"§"+separator+end+separator)
	}
	for i, line := range keyBody(key) {
		s.expect(t, line+"\n", "§\n")
		s.expect(t, fmt.Sprintf("key.pem:%d:%s\n", i, line), fmt.Sprintf("key.pem:%d:§\n", i))
	}
	other := randomKey(r)
	s.expect(t, other, other)
	if masked := shape(s.check(t, toBase64(key))); masked != "§" {
		t.Errorf("in base64: %q", masked)
	}
}

func TestNumberedKey(t *testing.T) {
	for seed := range *rounds {
		s := newSession()
		key := randomKey(seeded(seed))
		s.set("KEY", key)
		var numbered, want string
		for i, line := range keyBody(key) {
			numbered += fmt.Sprintf("%6d\t%s\n", i+7, line)
			want += fmt.Sprintf("%6d\t§\n", i+7)
		}
		s.expect(t, numbered, want)
	}
}

func TestURL(t *testing.T) {
	s := newSession()
	s.set("DATABASE_URL", "postgres://app:"+url.PathEscape(password)+"@db.prod.example.com:5432/orders?sslmode=require")
	s.expect(t, "password "+password+" refused\n", "password § refused\n")
	s.expect(t, "postgres://app:"+url.PathEscape(password)+"@replica/x\n", "postgres://app:§@replica/x\n")
	const log = "connecting to db.prod.example.com:5432/orders?sslmode=require as app with postgres://app\n"
	s.expect(t, log, log)

	token := randomText(seeded(1), alnum, 24)
	for _, format := range []string{
		"https://hooks.example.com/services/%s", "https://api.example.com/v1?api_key=%s&x=1", "https://%s@git.example.com/a.git",
		"redis://:%s@cache:6379/0", "jdbc:sqlserver://db:1433;user=sa;password=%s", "Host=db;Password=%s;Database=app", "deploy:%s",
	} {
		s := newSession()
		s.set("VALUE", fmt.Sprintf(format, token[:14]))
		s.expect(t, "got "+token[:14]+".", "got §.")
	}

	s = newSession()
	s.set("DSN", "https://"+token+"@errors.example.com/4508193746521")
	s.expect(t, "project 4508193746521, key "+token, "project 4508193746521, key §")

	s = newSession()
	s.set("VALUE", "mysql://root:a/b@c?9#x@db/app?owner=me@example.com")
	s.expect(t, "got a/b@c?9#x.", "got §.")
}

func TestJSONDocument(t *testing.T) {
	r := seeded(1)
	s := newSession()
	key, id := randomKey(r), randomText(r, "0123456789abcdef", 40)
	document := `{"type":"service_account","project_id":"orders-production","private_key_id":"` + id + `","private_key":"` + jsonEscape(key) +
		`","db":{"passwords":["` + jsonEscape(password) + `"],"host":"db.internal.example.com"},"token_uri":"https://oauth2.example.com/token"}`
	s.set("ACCOUNT", document)
	const log = "{\n{\"type\":\"service_account\",\"project_id\":\"orders-production\"} db.internal.example.com https://oauth2.example.com/token\n"
	s.expect(t, log, log)
	s.expect(t, id+" "+password+" "+keyBody(key)[1], "§ § §")
	s.expect(t, jsonEscape(document), "§")
}

func TestQuotesAroundAValueStay(t *testing.T) {
	token := randomText(seeded(1), alnum, 20)
	for _, value := range []string{`"` + token, token + `"`, `"` + token + `"`, `""` + token, token + `\`} {
		s := newSession()
		s.set("VALUE", value)
		text, want := `"`+jsonEscape(value)+`"`, `"§"`
		s.expect(t, text, want)
		s.expect(t, jsonEscape(text), jsonEscape(want))
	}
	s := newSession()
	s.set("VALUE", token+`\x9`)
	s.expect(t, `"`+token+`\""`, `"§\""`)
	s = newSession()
	s.set("VALUE", token+`\`)
	s.expect(t, token+`\n\"`, `§\"`)
	s = newSession()
	s.set("VALUE", `x9"`+token+`"x9`)
	s.expect(t, `"`+token+`"`, `"§"`)
	s.expect(t, `\"`+token+`\"`, `\"§\"`)
}

func TestValueStoredInBase64(t *testing.T) {
	s := newSession()
	key := randomKey(seeded(1))
	s.set("KEY_BASE64", toBase64(key))
	s.set("LOGIN", toBase64("deploy:"+"x9Kq2Lm8Zr"))
	s.expect(t, keyBody(key)[2]+" x9Kq2Lm8Zr", "§ §")
}

func TestOverlapsAreOneSpan(t *testing.T) {
	text := randomText(seeded(1), alnum, 40)
	s := newSession()
	inner, left := s.set("INNER", text[5:15]), s.set("LEFT", text[:25])
	s.set("RIGHT", text[20:])
	for text, want := range map[string]string{text[:25]: left, text[5:15]: inner, text[5:15] + text[5:15]: inner + inner} {
		if got := s.check(t, text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	union, size := bindings.HandleAt([]byte(s.check(t, text)))
	if size == 0 || s.values[union] != text || !slices.Contains(s.copyOf[union], s.handles[text[20:]]) || !slices.Contains(s.copyOf[union], s.handles[text[:25]]) {
		t.Errorf("the union is %q, a copy of %v", s.values[union], s.copyOf[union])
	}
}

func TestWrapAtAnyOffset(t *testing.T) {
	for _, size := range []int{6, 8, 12, 35} {
		value := "K" + randomText(seeded(1), alnum, size-1)
		s := newSession()
		s.set("VALUE", value)
		for _, wrap := range []string{"\n", "\r\n", "\n      ", "\\\n", "\n> ", " │\n│ "} {
			for at := 1; at < size; at++ {
				if at >= longNgram || wrap[0] != ' ' {
					s.expect(t, "x "+value[:at]+wrap+value[at:]+" y", "x § y")
				}
			}
		}
	}
}

func TestWrapOntoAMargin(t *testing.T) {
	value := "K" + randomText(seeded(1), alnum, 34)
	s := newSession()
	s.set("VALUE", value)
	for _, format := range []string{
		"2026-03-01T10:22:59.998Z token %s\n2026-03-01T10:23:00.02Z %s ok\n",
		"first\r\n[INFO] %s\r\n[INFO] %s\r\n",
		"\x1b[36mweb-1  |\x1b[0m key=%s\n\x1b[36mweb-1  |\x1b[0m %s\n",
		"     9\t%s\n    10\t%s\n",
		"app.log:9:%s\napp.log:10:%s\n",
	} {
		for at := 1; at < len(value); at++ {
			s.expect(t, fmt.Sprintf(format, value[:at], value[at:]), fmt.Sprintf(format, "§", "§"))
		}
	}
	for _, other := range []string{"sk-live-prod-" + value[20:], "Z" + value[1:15], password} {
		s := newSession()
		s.set("OTHER", other)
		for at := 1; at < len(other); at++ {
			if other[at-1] != ' ' && other[at] != ' ' {
				s.expect(t, "[INFO] "+other[:at]+"\n[INFO] "+other[at:]+"\n", "[INFO] §\n[INFO] §\n")
			}
		}
	}
	s.expect(t, "1: "+value[:12]+"\n2: "+value[12:24]+"\n3: "+value[24:], "1: §\n2: §\n3: §")

	text := "[INFO] using " + value[:10] + "\nContinue? "
	if got := writeAndPause(s.NewStream(detect.Hint{}), text); got != text {
		t.Errorf("a prompt after the start of a value gives %q", got)
	}
}

func TestTruncatedToken(t *testing.T) {
	token := randomText(seeded(1), alnum, 35)
	s := newSession()
	s.set("TOKEN", token)
	for _, prefix := range []string{"sk-ant-api03-", toBase64(`{"alg":"HS256"}`)[:10]} {
		s.set("PREFIXED", prefix+token[5:])
		s.expect(t, "such as "+prefix+"...", "such as "+prefix+"...")
	}
	s.set("OTHER", "production_"+token[10:])
	s.expect(t, token[:10]+"… "+token[:15]+"... "+token[:9]+". production_...", "§… §... "+token[:9]+". production_...")
}

func TestColourCodesStillArrive(t *testing.T) {
	value := randomText(seeded(1), alnum, 35)
	s := newSession()
	s.set("VALUE", value)
	s.set("PIN", "x7k2")
	s.expect(t, "\x1b[31m"+value+"\x1b[0m", "\x1b[31m§\x1b[0m")
	s.expect(t, "\x1b[31mx7k2\x1b[0m", "\x1b[31m§\x1b[0m")
	s.expect(t, "\x1b[31m"+value[:2]+"\x1b[m\x1b[K"+value[2:], "\x1b[31m§\x1b[m\x1b[K§")
	rainbow := "\x1b[31m" + strings.Join(chunks(value, 1), "\x1b[0m\x1b[32m") + "\x1b[0m"
	s.expect(t, rainbow, "\x1b[31m§\x1b[0m\x1b[32m§\x1b[0m")
}

func TestHexDump(t *testing.T) {
	for _, value := range []string{randomText(seeded(1), alnum, 35), password, "x7k2p9"} {
		s := newSession()
		s.set("VALUE", value)
		for pad := range 16 {
			masked := shape(s.check(t, hex.Dump([]byte(strings.Repeat(".", pad)+" "+value+" and more text to follow it"))))
			for _, piece := range chunks(value, 4)[:len(value)/4] {
				if strings.Contains(masked, piece) || strings.Contains(masked, fmt.Sprintf("% x", piece)) {
					t.Errorf("%q shows in\n%s", piece, masked)
				}
			}
		}
	}
}

func TestCharacterDump(t *testing.T) {
	for _, value := range []string{randomText(seeded(1), alnum, 35), password, "x7k2p9Zq"} {
		s := newSession()
		s.set("VALUE", value)
		for pad := range cellsPerRow - longNgram - 1 {
			var dump string
			for i, row := range chunks(strings.Repeat(".", pad)+value+"....", cellsPerRow) {
				dump += fmt.Sprintf("%07o   %s\n", i*cellsPerRow, strings.Join(chunks(row, 1), "   "))
			}
			if left := strings.Trim(shape(s.check(t, dump)), " .\n01234567"); left != "§" {
				t.Errorf("%q is left of\n%s", left, dump)
			}
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	s := newSession()
	s.put("PORT", "3000", detect.Plain)
	s.set("PIN", "4711")
	s.set("CODE", "123456")
	s.set("EMPTY", "")
	s.set("BLANK", " \n")
	s.set("HOST", "orders-db.internal.example.com")
	s.set("PADDED", "x9Kq2Lm8"+strings.Repeat("0", 24))
	for _, text := range []string{
		"took 130005 ms on port 3000 \n",
		"build 147110, id_4711 and 47115\n",
		"1\n2\n3\n4\n5\n6\n",
		"cache.internal.example.com\n",
		"commit " + strings.Repeat("0", 40),
		string(randomBytes(seeded(1), 4096)),
	} {
		s.expect(t, text, text)
	}
	s.expect(t, `pin=4711, "4711"\n4711%204711`, `pin=§, "§"\n§%20§`)
}

func TestWordIsHiddenOnlyAsASecret(t *testing.T) {
	s := newSession()
	s.put("DB_LOGIN", "postgres", detect.Weak)
	for _, text := range []string{
		"§", "§\n", "a\r\n§\r\n", "\"§\"\n", "DB_LOGIN=§\n", "+ export DB_LOGIN='§'\n", `{"dbLogin": "§"}`, `{\"password\":\"§\"}`,
		"password: § # default\n", "psql --password § -h db", "postgres://postgres:§@db/postgres", "curl -u admin:§ db",
		"\x1b[1mPASSWORD\x1b[0m=§\n", "<password>§</password>", "the password is §\n", "A=b\x00DB_LOGIN=§\x00C=d\x00",
	} {
		s.expect(t, strings.ReplaceAll(text, "§", "postgres"), text)
	}
	for _, text := range []string{
		"connecting to postgres on db\n", "image: postgres:16\n", "user=postgres\n", "postgres is ready\n", "started postgres\n",
		"password=postgresql\n", "secret_url=postgres://db\n", "postgres=# ", "image/postgres\n",
	} {
		s.expect(t, text, text)
	}
	s.expect(t, toUTF16("a\r\nDB_LOGIN=postgres\r\n", false), toUTF16("a\r\nDB_LOGIN=", false)+"§\x00\r\x00\n\x00")
	if masked := s.check(t, "Authorization: Basic "+toBase64("admin:postgres")); shape(masked) != "Authorization: Basic YWRtaW46§" {
		t.Errorf("got %q", masked)
	}

	s.put("DB_LOGIN", "postgres", detect.Secret)
	s.put("DB_LOGIN", "postgres", detect.Plain)
	s.expect(t, "started postgres\n", "started §\n")
}

func TestReferencesPassUntouched(t *testing.T) {
	r := seeded(1)
	s := newSession()
	token := "AK" + randomText(r, alnum[:26]+"0123456789", 18)
	h := s.set("DATABASE_PASSWORD", token)
	for _, value := range []string{"DATABASE_PASSWORD", "BASE_PASS", "REDACTED", "PENTECT_", h[len(h)-18 : len(h)-2], ">>", h} {
		s.set("OTHER", value)
	}
	binding := "$PENTECT_" + h[2:len(h)-2]
	for _, text := range []string{h, h + h, binding + " ", "${PENTECT_DATABASE_PASSWORD}", Marker} {
		s.expect(t, text, shape(text))
	}

	s = newSession()
	s.set("TOKEN", token)
	id := randomText(r, "0123456789abcdef", 16)
	s.set("ID", id)
	for _, text := range []string{"<<" + token + "_0123456789abcdef>>", "$PENTECT_" + token, "<<TOKEN_" + id + ">>"} {
		if masked := s.check(t, text); strings.Contains(masked, token) || strings.Contains(masked, id) {
			t.Errorf("%q shelters a secret: %q", text, masked)
		}
	}
}

func TestValueWithLongGaps(t *testing.T) {
	for _, gap := range []string{" ", "\n", "#", "\xe2"} {
		for _, size := range []int{50, 70, 400, 3000} {
			for _, head := range []string{"k", "k7Qw2"} {
				s, value := newSession(), head+strings.Repeat(gap, size)+"Zx9mP"
				s.set("VALUE", value)
				s.expect(t, "a = "+value+" end", "a = § end")
			}
		}
	}
	s := newSession()
	s.set("VALUE", "k7Qw2\n"+strings.Repeat(" ", 20)+"Zx9mP")
	for _, gap := range []string{" ", "\r\n" + strings.Repeat(" ", 20), "\n" + strings.Repeat(" ", 28)} {
		s.expect(t, "a = k7Qw2"+gap+"Zx9mP end", "a = § end")
	}
}

func TestPublicStartOfAToken(t *testing.T) {
	r := seeded(1)
	account, claims := "1"+randomText(r, alnum, 15), "eyJhbGciOiJIUzI1NiJ9.eyJ"+randomText(r, alnum, 90)
	keyID := randomText(r, alnum, 22)
	for start, public := range map[string]string{
		"sk_live_5" + account:               "acct_" + account + " pk_live_5" + account + randomText(r, alnum, 82),
		claims + "service.":                 claims + "anon." + randomText(r, alnum, 43),
		"Bearer " + claims + "service.":     claims + "anon." + randomText(r, alnum, 43),
		"SG." + keyID + ".":                 `{"api_key_id":"` + keyID + `"}`,
		"xoxb-2837461928374-9182736450918-": "xoxb-2837461928374-9182736450918-" + randomText(r, alnum, 24),
		"sk-ant-admin01-Q":                  "sk-ant-admin01-Q" + randomText(r, alnum, 80),
	} {
		size := 43
		if strings.HasPrefix(start, "sk_") {
			size = 82
		}
		s, secret := newSession(), randomText(r, alnum, size)
		s.set("KEY", start+secret)
		s.expect(t, public+"\n", public+"\n")
		s.expect(t, start+secret+" "+secret[3:20]+"\n", "§ §\n")
	}
}

func TestValueFoldedInACell(t *testing.T) {
	for seed := range *rounds {
		r := seeded(seed)
		s, token, width := newSession(), randomText(r, alnum, 20+r.IntN(60)), 8+r.IntN(24)
		s.set("KEY", token)
		for _, row := range []string{
			"│ %s │ %s │ 请 %s │\n", "%s|%s|%s\r\n", " %s   %s   %s\n", "%s | %s.| %s\n", "%s │ \x1b[36m%s\x1b[0m │ %s\n", "%s '%s' %s\n",
		} {
			var table, want string
			for i, part := range chunks(token, width) {
				left, right := strings.Repeat("€", 1+i%3), strings.Repeat("§", i%2)
				table, want = table+fmt.Sprintf(row, left, part, right), want+fmt.Sprintf(row, left, "§", right)
			}
			s.expect(t, table, want)
		}
	}
}

func TestPassphraseSplitOverLines(t *testing.T) {
	s := newSession()
	s.set("PHRASE", "correct horse battery staple mango")
	s.expect(t, "{'db': 'correct horse '\n       'battery staple '\n       'mango'}\n", "{'db': '§'\n       '§'\n       '§'}\n")
	s.expect(t, "|a|correct horse|x|\n|b|battery staple|y|\n|c|mango|z|\n", "|a|§|x|\n|b|§|y|\n|c|§|z|\n")
	const prompt = "correct horse | is it?\nAnswer: "
	stream := s.NewStream(detect.Hint{})
	if shown := string(stream.Write([]byte(prompt))) + string(stream.Pause()); shown != prompt {
		t.Errorf("a pause shows only %q", shown)
	}
}

// Without a bound on a walk's readings, these take minutes.
func TestValueWithALongRunOfEscapes(t *testing.T) {
	for _, unit := range []string{`\`, `'`, `"`, `\"`, "%25", "&amp;", "+", "\r", "\x00", "| "} {
		s := newSession()
		value := "Xk29" + strings.Repeat(unit, 2000) + "dkQ7"
		s.set("VALUE", value)
		for _, spelled := range []string{value, jsonEscape(value)} {
			text := "a " + spelled + " b\n"
			masked := s.mask(text)
			if strings.Contains(shape(masked), "Xk29") || s.resolve(masked) != text {
				t.Errorf("%q: got %.80q", unit, shape(masked))
			}
		}
	}
}

func TestVendorsTokenFoldedInACell(t *testing.T) {
	r := seeded(1)
	for _, token := range []string{"ghp_" + randomText(r, alnum, 36), "xoxb-2837461928374-9182736450918-" + randomText(r, alnum, 24)} {
		for width := 12; width < len(token); width++ {
			s := newSession().useDetectors()
			s.set("KEY", token)
			s.mask(token[:2*min(width, len(token)/2-1)] + "\n")
			var rows []string
			for _, part := range chunks(token, width) {
				rows = append(rows, "│ a │ "+part+" │ x │\n")
			}
			want := strings.Repeat("│ a │ § │ x │\n", len(rows))
			if got := shape(s.writes(false, rows...)); got != want {
				t.Errorf("%d wide:\n%s", width, got)
			}
			// Rows that come one by one may show the start that all such tokens have.
			if got := shape(s.writes(true, rows...)); strings.Contains(got, token[len(token)-20:][:6]) || !strings.HasSuffix(got, "§ │ x │\n") {
				t.Errorf("%d wide, with pauses:\n%s", width, got)
			}
		}
	}
}

func TestRowsThatComeOneByOne(t *testing.T) {
	s := newSession()
	s.set("KEY", "tk9Xq2Lm7Vb4Nc8Rz1Wp5Hd3Jf6Gs0Ya")
	if got := shape(s.writes(true, "| tk9Xq2Lm7Vb4N | n |\n", "| c8Rz1Wp5Hd3Jf | n |\n", "| 6Gs0Ya | n |\n")); got != strings.Repeat("| § | n |\n", 3) {
		t.Errorf("got %q", got)
	}
}
