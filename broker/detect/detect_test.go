package detect

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pentect/test/corpus"
)

// expect checks that the findings in each template are exactly its «marked» parts, however the text is cut.
func expect(t *testing.T, d *Detector, h Hint, templates ...string) {
	t.Helper()
	for _, template := range templates {
		want := corpus.Expand(template, 7)
		text := strings.NewReplacer("«", "", "»", "").Replace(want)
		if got := marked(text, scan(d, h, text)); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
		checkCuts(t, d, h, text, oneByte)
	}
}

func TestCorpus(t *testing.T) {
	d := newDetector(t, Options{})
	var score corpus.Score
	for seed := range uint64(10) {
		for _, c := range allCases(seed) {
			got := masked(c.Text, scan(d, Hint{}, c.Text))
			if right := score.Add(c, got); !right && seed == 0 {
				t.Logf("wrong: %s", c.Template)
			}
		}
	}
	t.Logf("%.1f%% hidden, %.1f%% of near misses changed", score.Recall(), score.FalseAlarms())
	if score.Recall() < 97 || score.FalseAlarms() > 1 {
		t.Fail()
	}
}

// Each rule decides its example: with the other verdict, the result is the other too.
func TestRuleExamples(t *testing.T) {
	d := newDetector(t, Options{})
	for _, rules := range [][]valueRule{faintRules, likelyRules, tokenRules, passwordRules, wordRules, finalRules} {
		for i := range rules {
			rule, text := &rules[i], corpus.Expand(rules[i].example, 1)+"\n"
			for range 2 {
				if hidden := len(scan(d, Hint{}, text)) > 0; hidden != rule.verdict {
					t.Errorf("%s, with the verdict %t: %s", rule.name, rule.verdict, text)
				}
				rule.verdict = !rule.verdict
			}
		}
	}
}

func TestFindingIsExactlyTheSecret(t *testing.T) {
	expect(t, newDetector(t, Options{}), Hint{},
		`Authorization: Bearer «{an32}»`,
		`see «ghp_{an36}».`,
		`("«KGAT_{hex32}»")`,
		`token=«{an20}»&next=1`,
		`x="«vendor_live_{an32}»" and «vendor_live_{an32}»`,
		"«acmecorp_{an32}»\na@b:~$ echo «acmecorp_{an32}»\n+«acmecorp_{an32}»\nbot: «{num10}:AA{an33}»",
		`DB_PASSWORD='«p@ss w/rd&"Q\z+=7781x»'`,
		`DB_PASSWORD=«p@ss w/rd&"Q\z+=7781x»`,
		`{"password":"«p@ss w/rd&\"Q\\z+=7781x»","n":1}`,
		`{"out":"{\"password\":\"«a\\\"b9!x»\"}"}`,
		`{"out":"PASSWORD=«{an12}»\nHOST=db"}`,
		"PASSWORD=«{an12}»\r\nHOST=db\r\n",
		`PGPASSWORD=«{an12}» psql shop`,
		`DB_PASSWORD=«{an12}» # the old one`,
		`postgres://app:«p@ss:{an8}»@db:5432/app?x=a@b`,
		`Server=db;Password=«{an12}»;User Id=sa`,
		`<add connectionString="Server=db;Password=«Eq8&amp;{an12}»;" />`,
		`password=«{an12}»&amp;user=bob`,
		`export DB_PASSWORD='«Zq8'\''{an12}»'`,
		`export DB_PASSWORD='«Zq8'"'"'{an12}»'`,
		`DB_PASSWORD='«{an12}»'\'''`,
		`curl -u 'bob:«Uq8'\''{an12}»' https://x.example`,
		`sh -c 'export DB_PASSWORD='\''«{an12}»'\''; run'`,
		"\x1b[1;34m\"token\"\x1b[0m: \x1b[32m\"«{an24}»\"\x1b[0m",
		"\x1b[01;31m\x1b[K«ghp_»\x1b[m\x1b[K«{an36}»",
		"«AKIA{UP8}»\x1b[0m«{UP8}»",
		"a\n.db.password,b\n",
		"x «{begin}{private}\n{lines}\n{end}{private}»\ny",
		"«{begin}{private}\n{std64}\n{std64}»\n$ ls\n",
		"  9\t{begin}{private}\n 10\t«{std64}»\n 11\t«{std10}==»\n 12\t{end}{private}\n",
		`password=abc<<X_0123456789abcdef>>`,
		`password=<<X_0123456789abcdef>>abc123`,
		`<<API_TOKEN_0123456789abcdef>>: {an32}`,
		`{"password": «123456», "pin": «4821», "pass": 1024, "token": 50256, "pwd": 1.25}`,
		`a: PASSWORD=«{an8}»;Pwd={«a;{an8}»};Pwd={password};`,
		"PASSWORD=«ab\"{an8}» --api-key \"«{hex32}»\"\n",
		"-{begin}{private}\n-«{std64}»\n-{end}{private}\n",
		`TOKEN=$PENTECT_API_TOKEN_0123456789abcdef`,
	)
}

func TestLabelAndSecrecy(t *testing.T) {
	d := newDetector(t, Options{})
	for template, want := range map[string]Finding{
		`{"apiKey": "{an32}"}`:              {Label: "API_KEY", Secrecy: Secret},
		`MY_TOKEN=ghp_{an36}`:               {Label: "MY_TOKEN", Secrecy: Secret},
		`the token is ghp_{an36}`:           {Label: "GITHUB_TOKEN", Secrecy: Secret},
		`sk-ant-api03-{url95}`:              {Label: "ANTHROPIC_API_KEY", Secrecy: Secret},
		`self.db_password = "{an12}"`:       {Label: "DB_PASSWORD", Secrecy: Secret},
		"- name: DB_PASS\n  value: {an12}":  {Label: "DB_PASS", Secrecy: Secret},
		`password=postgres`:                 {Label: "PASSWORD", Secrecy: Weak},
		`redis://:{an20}@cache`:             {Label: "REDIS_PASSWORD", Secrecy: Secret},
		`{an24}_password={an12}`:            {Label: "SECRET", Secrecy: Secret},
		`zqx_{an32}`:                        {Label: "ZQX_TOKEN", Secrecy: Secret},
		`KEY="{begin}{private}\n{std64}\n"`: {Label: "KEY", Secrecy: Secret},
	} {
		found := scan(d, Hint{}, corpus.Expand(template, 1))
		if len(found) != 1 || found[0].Label != want.Label || found[0].Secrecy != want.Secrecy {
			t.Errorf("%s: %v, want %s and %d", template, found, want.Label, want.Secrecy)
		}
	}
}

func TestHints(t *testing.T) {
	d := newDetector(t, Options{})
	expect(t, d, Hint{}, "ODD={an20}\n", "{std64}\n")
	expect(t, d, Hint{FileName: "app/.env.local"},
		"\ufeffODD=«{an20}»\r\nPORT=3000\r\nexport B = \"«{an8}\n{an8}»\" # note\nC=${ODD}\nURL=https://example.com/a\n# OLD=«{hex32}»\nAPI_KEY=your-key-here\n")
	expect(t, d, Hint{FileName: `C:\Users\a\.ssh\deploy`}, "«{std64}»\n«{std10}==»\nHost example.com\n")
	expect(t, d, Hint{FileName: "/a/.ssh/id_ed25519.pub"}, "ssh-ed25519 {std68} a@b\n")
	expect(t, d, Hint{FileName: "a.pem"}, "{begin}CERTIFICATE-----\n{lines}\n{end}CERTIFICATE-----\n«{begin}{private}\n{lines}\n{end}{private}»\n")
	expect(t, d, Hint{FileName: ".pgpass"}, "db:7000:app:bob:«{az9}»\n")
	expect(t, d, Hint{FileName: "/run/secrets/db"}, "«{az9}»\n")
	expect(t, d, Hint{FileName: "notes.txt"}, "«vendor_live_{an32}»")
	expect(t, d, Hint{FileName: "db_test.go"}, `password = "hunter2"`, `token = "0123456789abcdef"`, `secret = "test-secret-1"`,
		`password = "«Summer2024!»"`, `token = "«k7Q{an9}»"`, "«ghp_{an36}»", "«{begin}{private}\n{lines}\n{end}{private}»")
	expect(t, d, Hint{FileName: "test/db.go"}, `password = "«hunter2»"`)
	expect(t, newDetector(t, Options{Extra: []Pattern{{"X", "demo1"}}}), Hint{FileName: "a.test.ts"}, "«demo1»")
	expect(t, d, Hint{Field: "password"}, "«{an6}»", "${PASSWORD}", "one\ntwo")
	expect(t, d, Hint{Field: "authorization"}, "Bearer «{an24}»")
	expect(t, d, Hint{Field: "content"}, "{an24}")
}

func TestPII(t *testing.T) {
	texts := []string{
		"mail «jane.doe+x@corp.example.org», or «bob@example.com».",
		"ssn «219-09-9999» but not 000-12-3456 or 1219-09-9999",
		"«4242 4242 4242 4242» «4111111111111111» «378282246310005» 4111111111111112 1700000000000",
		"call «+14155550123» or «+44 20 7946 0958», not 1+234567890123 or +0200",
		"git@github.com:a/b.git react@18.2.0 logo@2x.png",
	}
	expect(t, newDetector(t, Options{PII: true}), Hint{}, texts...)
	expect(t, newDetector(t, Options{}), Hint{}, strings.NewReplacer("«", "", "»", "").Replace(strings.Join(texts, "\n")))
}

func TestLongValueIsCutAtTheLimit(t *testing.T) {
	d := newDetector(t, Options{})
	r := rand.New(rand.NewPCG(1, 1))
	for _, opening := range []string{"password=", `{"token":"`, "Authorization: Bearer "} {
		text := opening + corpus.Expand("{an600000}", 1) + "\"}\n"
		found := scanCut(d, Hint{}, text, func() int { return 1 + r.IntN(9000) })
		if left := masked(text, found); len(left) > 300 {
			t.Errorf("%s: %d bytes are left", opening, len(left))
		}
		checkCuts(t, d, Hint{}, text, func() int { return 1 + r.IntN(9000) })
	}
}

func TestNoiseThatSpellsANameHasNoSecret(t *testing.T) {
	expect(t, newDetector(t, Options{}), Hint{},
		"\xa0\x05\xba;\x1fX!\xc7\x0b pw=k\xf3\x9a7Q\xe1z\x02",
		"\xa0\x05\xba;\x1fX!\xc7\x0b password=«{an20}»\x00",
		"password=«Gr\xfc\xdfe2031!»\n")
}

func TestASecretAmongBinaryFieldsIsFound(t *testing.T) {
	expect(t, newDetector(t, Options{}), Hint{},
		"\x0a\x12\x1dpassword=«Xk29dkQ7pLm4Zr8T\x9a»\x01\x02",
		"\x02\x03postgres://app:«Zr8Tq1Vb6Nc3H\xe9s5»@db/shop\n",
		"\x1b]0;shop\a$ DB_PASSWORD=«Gr\xfc\xdfe2031!»\n")
}

func TestOnlyARedisRuleHasAPasswordAfterOn(t *testing.T) {
	expect(t, newDetector(t, Options{}), Hint{},
		"works on >=3.10\n",
		"tested on >1000 files\n",
		"turn on >50% of the hosts\n",
		"ACL SETUSER app on >«{an20}» ~app:*\n")
}

func TestAContainersPortsAreNoPassword(t *testing.T) {
	expect(t, newDetector(t, Options{}), Hint{},
		"docker run --name pihole -p 53:53/tcp -p 127.0.0.1:8080:80 pihole/pihole\n",
		"docker run -d --name hydra -p 4444:4444 oryd/hydra\n",
		"docker run -d --name mongo -p 27017:27017 mongo:7\n",
		"docker run --name db mongo mongosh -p «{an20}»\n")
}

func TestADatedNameIsNoKey(t *testing.T) {
	expect(t, newDetector(t, Options{}), Hint{},
		"client = OpenAIClient(\"gpt-4o-2024-08-06\")\n",
		"client = OpenAIClient(\"«{an32}»\")\n")
}
