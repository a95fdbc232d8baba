package mask

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pentect/bindings"
	"pentect/broker/detect"
)

var ordinaryLines = []string{
	"Compiling 214 files", "ok  \tpentect/broker\t0.412s", "listening on port 3000", "connecting to postgres", "progress: 100%",
	"GET https://api.example.com/v1/items?id=12345&page=2", "make: Nothing to be done for 'all'.", "\x1b[32mPASS\x1b[0m", "./configure \\",
	"2026-03-01 10:22:31 INFO started in 20481", "commit 9fceb02", "    return a && b", "Tests run: 1234", "see the documentation", "",
}

func writeAndPause(stream *Stream, text string) string {
	out := slices.Clone(stream.Write([]byte(text)))
	return string(append(out, stream.Pause()...))
}

func crowds() map[string]*session {
	sessions := map[string]*session{"few": newSession(), "tokens": newSession(), "hex": newSession()}
	sessions["tokens"].fill(seeded(1), 10_000, alnum)
	sessions["hex"].fill(seeded(1), 10_000, "0123456789abcdef")
	sessions["detectors"] = newSession().useDetectors()
	for _, s := range sessions {
		s.set("TOKEN", randomText(seeded(2), alnum, 35))
		s.set("PASSWORD", password)
		s.set("KEY", randomKey(seeded(3)))
		s.set("URL", "https://api.example.com/v1/items?key="+randomText(seeded(4), alnum, 20))
		s.put("DB_PASSWORD", "postgres", detect.Weak)
	}
	return sessions
}

func TestOrdinaryOutputIsNotDelayed(t *testing.T) {
	for name, s := range crowds() {
		stream := s.NewStream(detect.Hint{})
		for _, line := range ordinaryLines {
			for _, line := range []string{line + "\n", line + "\r\n"} {
				if got := writeAndPause(stream, line); got != line || stream.Holding() {
					t.Errorf("%s: line %q gives %q", name, line, got)
				}
			}
		}
		for _, prompt := range []string{"Continue? ", "Password:", "name", "[y/N] ", "$ \x1b[0m"} {
			if got := writeAndPause(stream, "\n"+prompt); got != "\n"+prompt {
				t.Errorf("%s: prompt %q gives %q", name, prompt, got)
			}
		}
		typed := "git commit -m 'Describe what postgres needs' && curl https://api.example.com/health"
		for _, key := range chunks(typed+"\r\n", 1) {
			if got := writeAndPause(stream, key); got != key {
				t.Errorf("%s: key %q gives %q", name, key, got)
			}
		}
	}
}

func TestFewLinesWaitForAPause(t *testing.T) {
	s := newSession()
	s.set("TOKEN", "K"+randomText(seeded(2), alnum, 35))
	s.set("PASSWORD", password)
	s.set("KEY", randomKey(seeded(3)))
	for _, line := range ordinaryLines {
		if got := string(s.NewStream(detect.Hint{}).Write([]byte(line + "\n"))); got != line+"\n" {
			t.Errorf("line %q gives %q", line, got)
		}
	}
}

// shownOf returns how much of value a pause at cut lets through.
func (s *session) shownOf(t *testing.T, before, value string, cut int) int {
	t.Helper()
	masked := s.writes(true, before+value[:cut], value[cut:]+"\t")
	if got := s.resolve(masked); got != before+value+"\t" {
		t.Fatalf("round trip of %q gives %q", value, got)
	}
	return len(strings.ReplaceAll(shape(masked), "§", "")) - len(before+"\t")
}

func TestPauseInAnOrdinarySession(t *testing.T) {
	r := seeded(1)
	s := newSession()
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: randomBytes(r, 4800)}))
	s.set("KEY", key)
	values := []string{
		"postgres://app:" + randomText(r, alnum, 12) + "@db.example.com/app", randomKey(r), password,
		"{\n  \"user\": \"app\",\n  \"password\": \"" + randomText(r, alnum, 12) + "\"\n}",
	}
	for range 20 {
		values = append(values, randomText(r, "0123456789abcdef", 32), randomText(r, alnum, 32))
	}
	for _, value := range values {
		s.set("VALUE", value)
	}
	for _, value := range append(values, keyBody(key)[3], values[4][5:25], values[5][5:25]) {
		for cut := range min(len(value), 48) {
			for _, before := range []string{"got ", "got_"} {
				if shown := s.shownOf(t, before, value, cut); shown >= minSignificant {
					t.Errorf("%d bytes of %q show after %q with a pause at %d", shown, value, before, cut)
				}
			}
		}
	}
}

func TestPauseAtAWrapKeepsAPhrase(t *testing.T) {
	s := newSession()
	s.set("PHRASE", "correct horse battery staple")
	if got := shape(s.writes(true, "it is correct horse\n", "battery staple\n")); got != "it is §\n" {
		t.Errorf("got %q", got)
	}
	if got := writeAndPause(s.NewStream(detect.Hint{}), "that is correct\n"); got != "that is correct\n" {
		t.Errorf("got %q", got)
	}
}

func TestLineThatEndsInASecretIsNotDelayed(t *testing.T) {
	s := newSession()
	token := randomText(seeded(1), alnum, 35)
	s.set("TOKEN", token)
	s.set("PASSWORD", password)
	for _, line := range []string{token, password, toBase64(token), toBase64(token + "\n"), fmt.Sprintf("%x", token), token[:12] + "..."} {
		stream := s.NewStream(detect.Hint{})
		if got := string(stream.Write([]byte(line + "\n"))); got != s.mask(line+"\n") {
			t.Errorf("%q gives only %q", line, got)
		}
	}
	stream := s.NewStream(detect.Hint{})
	if got := writeAndPause(stream, token); got != s.mask(token) {
		t.Errorf("a whole secret and a pause give %q", got)
	}
}

func TestLineThatEndsInAWordIsReleased(t *testing.T) {
	s := newSession()
	s.set("PASSWORD", "password-7Kq2x")
	s.set("BUCKET", "my-app-backup-7Kq2xW9mZr4Tb")
	for _, line := range []string{"wrong password\n", "starting my-app\n", "made a backup\n"} {
		if got := writeAndPause(s.NewStream(detect.Hint{}), line); got != line {
			t.Errorf("%q gives %q", line, got)
		}
	}
}

func TestPauseReleasesNoEncodedSecret(t *testing.T) {
	r := seeded(1)
	for _, value := range []string{randomText(r, alnum, 35), password} {
		for _, e := range []encoder{inBase64, inHex, inJSON, inQuery, inUTF16, wrapped} {
			s := newSession()
			s.set("VALUE", value)
			encoded := e.encode(r, value)
			masked := s.writes(true, chunks(encoded, 1)...)
			shown, rest, _ := strings.Cut(shape(masked), "§")
			if !strings.HasPrefix(e.encode(seeded(1), value[:3]+"\x00\x00\x00"), shown[:max(0, len(shown)-1)]) || len(rest) > 2 || s.resolve(masked) != encoded {
				t.Errorf("%s: %q gives %q", e.name, encoded, masked)
			}
		}
	}
}

func TestRunningStreamSeesLaterValues(t *testing.T) {
	s := newSession()
	stream := s.NewStream(detect.Hint{})
	stream.Write([]byte("start\n"))
	h := s.set("PASSWORD", password)
	if got := string(stream.Write([]byte(password + "\n"))); got != h+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestFindings(t *testing.T) {
	token := randomText(seeded(1), alnum, 30)
	s := newSession().useMarks()
	stream := s.NewStream(detect.Hint{})
	got := string(stream.Write([]byte(token + " «" + token + "» " + token + " " + toBase64(token) + " «hunter» a hunter\n")))
	if want := token + " «§» § § «§» a hunter\n"; shape(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if r := stream.Report(); r.Masked != 4 || r.Learned != 2 || !maps.Equal(r.Findings, map[string]int{"FOUND": 2}) {
		t.Errorf("report is %+v", r)
	}

	s = newSession().useMarks()
	s.WarnOnly = true
	h := s.set("PASSWORD", password)
	stream = s.NewStream(detect.Hint{})
	if got := string(stream.Write([]byte("«" + token + "» " + password + "\n"))); got != "«"+token+"» "+h+"\n" {
		t.Errorf("warn mode gives %q", got)
	}
	if r := stream.Report(); r.Findings["FOUND"] != 1 || len(s.handles) != 1 {
		t.Errorf("warn mode reports %+v and stores %d values", r, len(s.handles))
	}
}

func TestFindingInALargeWrite(t *testing.T) {
	token := randomText(seeded(1), alnum, 30)
	s := newSession().useMarks()
	s.set("PASSWORD", password)
	filler := strings.Repeat("filler ", chunkSize/20)
	text := filler + password + " «" + token + "» " + token + "\n"
	for range 2 {
		if got := shape(s.writes(false, text, filler, text)); got != filler+"§ «§» §\n"+filler+filler+"§ «§» §\n" {
			t.Errorf("got %q", strings.ReplaceAll(got, filler, ""))
		}
	}
}

func TestFindingThatIsACopyDependsOnItsSource(t *testing.T) {
	s := newSession().useMarks()
	s.set("PASSWORD", password)
	for _, copied := range []string{toBase64(password), toBase64("deploy:" + password)} {
		s.mask("«" + copied + "»")
		if got := s.copyOf[s.handles[copied]]; !slices.Equal(got, []bindings.Handle{s.handles[password]}) {
			t.Errorf("%q is a copy of %v", copied, got)
		}
	}
}

func TestSecretIsNeverALabel(t *testing.T) {
	r := seeded(1)
	s := newSession().useDetectors()
	token := randomText(r, alnum[:26]+"0123456789", 24)
	s.set("TOKEN", token)
	if masked := s.mask("X" + token + "_PASSWORD=" + randomText(r, alnum, 20) + "\n"); strings.Contains(masked, token) {
		t.Errorf("got %q", masked)
	}
}

func TestFullStoreGivesTheMarker(t *testing.T) {
	s := newSession().useMarks()
	h := s.set("PASSWORD", password)
	s.limit = 1
	token := randomText(seeded(1), alnum, 30)
	got := s.mask(password + " " + toBase64(password) + " «" + token + "» " + token)
	if want := h + " " + Marker + " «" + Marker + "» " + Marker; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongFindingsLeaveRoomForShortOnes(t *testing.T) {
	r := seeded(1)
	s := newSession().useMarks()
	s.Index.longBytes = longBudget
	long, short := randomText(r, alnum, maxShortValue+1), randomText(r, alnum, 20)
	if got := shape(s.mask("«" + long + "» «" + short + "» " + short)); got != "«§» «§» §" || len(s.Index.entries) != 1 {
		t.Errorf("got %q, with %d values indexed", got, len(s.Index.entries))
	}
}

func TestHeldInputStaysSmall(t *testing.T) {
	token := randomText(seeded(1), alnum, 35)
	for _, unit := range []string{"a", "abcd", "YWFh", "61", token, token[:15], " ", `\`, "\x1b[0m", "<<A"} {
		s := newSession()
		s.set("TOKEN", token)
		s.set("SAME", strings.Repeat("a", 2000)+"b")
		s.set("PERIODIC", strings.Repeat("abcd", 500))
		stream := s.NewStream(detect.Hint{})
		stream.Write([]byte(token[:10]))
		chunk := bytes.Repeat([]byte(unit), 32<<10/len(unit))
		for range 10 {
			stream.Write(chunk)
			if held := len(stream.buf.text) - min(stream.shown, stream.resume); held > MaxSpan+32<<10 || len(stream.targets) > MaxSpan {
				t.Fatalf("%q: %d bytes and %d targets are held", unit, held, len(stream.targets))
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	s := newSession().useMarks()
	var wg sync.WaitGroup
	for seed := range uint64(8) {
		wg.Go(func() {
			r := seeded(seed)
			for range 20 {
				stored, found := randomText(r, alnum, 30), randomText(r, alnum, 30)
				s.set("VALUE", stored)
				if got := shape(s.mask(toBase64(stored) + " «" + found + "» " + found)); got != "§ «§» §" {
					t.Errorf("got %q", got)
				}
			}
		})
	}
	wg.Wait()
}

func TestAStreamMasksTheSameBehindALookahead(t *testing.T) {
	for seed := range *rounds {
		r := seeded(seed)
		var text string
		for range 20 {
			value := randomText(r, alnum, 30)
			text += value + strings.Repeat("some words\n", r.IntN(300)) + "api_token=" + value + "\n" + value + " " + randomKey(r)
		}
		parts, pause := append(randomCuts(r, text[:5000]), chunks(text[5000:], 1+r.IntN(9000))...), seed%2 == 0
		lookahead, masker := newSession().useDetectors().NewLookahead(detect.Hint{})
		for _, part := range parts {
			lookahead.Write([]byte(part))
			lookahead.Pause()
		}
		lookahead.Close()
		behind := &session{Masker: masker}
		if got, want := behind.writes(pause, parts...), newSession().useDetectors().writes(pause, parts...); got != want {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}
