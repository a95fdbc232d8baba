//go:build unix

package ask_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/internal/dotenv"
	"pentect/test/harness"
)

// awkwardValues returns every pair of troublesome pieces, and longer seeded mixes of them.
func awkwardValues() []string {
	pieces := []string{
		"a", "n", "0", " ", "\t", "\n", "\r", "#", " #", "=", "'", `"`, "`", `\`, `\n`, "$", "$HOME", "${", "${HOME}", "}", "$(id)",
		"!", "~", "*", ";", "&", "%", ":", "é", "😀", "\u00a0", "\u2028", "\u0085", "\ufeff", "\x01", "\x0c", "\x7f", "\nX=1",
	}
	values := []string{`p@ss w/rd&"Q\z+=7781x`, "-----BEGIN X-----\nabc+/=\n-----END X-----\n", `{"key": "a\nb"}`}
	for _, first := range pieces {
		for _, second := range pieces {
			values = append(values, first+second)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		var value strings.Builder
		for range 3 + random.IntN(5) {
			value.WriteString(pieces[random.IntN(len(pieces))])
		}
		values = append(values, value.String())
	}
	return values
}

func TestRealReadersGetWrittenValuesBack(t *testing.T) {
	t.Parallel()
	var pairs []dotenv.Pair
	for i, value := range awkwardValues() {
		pair := dotenv.Pair{Key: fmt.Sprintf("K%d", i), Value: []byte(value)}
		if _, err := dotenv.Update(nil, []dotenv.Pair{pair}); err == nil {
			pairs = append(pairs, pair)
		} else if i < 3 {
			t.Errorf("%q was refused: %v", value, err)
		}
	}
	if len(pairs) < 2000 {
		t.Fatalf("only %d values could be written", len(pairs))
	}
	file, err := dotenv.Update([]byte("# settings\nK0=old # note\n"), pairs)
	harness.Check(t, err)

	for name, read := range map[string]func(*harness.Sandbox) map[string]string{
		"bash": readWithBash, "node": readWithNode, "python": readWithPython, "compose": readWithCompose,
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.New(t)
			s.Write("values.env", string(file))
			got := read(s)
			for _, pair := range pairs {
				if got[pair.Key] != string(pair.Value) {
					t.Errorf("wrote %q, read %q", pair.Value, got[pair.Key])
				}
			}
		})
	}
}

func runJSON[T any](s *harness.Sandbox, program string, args ...string) (value T) {
	harness.Check(s.T, json.Unmarshal([]byte(s.Capture(s.Command(harness.Need(s.T, program), args...)).OK(s.T)), &value))
	return value
}

func readWithBash(s *harness.Sandbox) map[string]string {
	values := map[string]string{}
	for variable := range strings.SplitSeq(s.Bash("set -a; . ./values.env; env -0").OK(s.T), "\x00") {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	return values
}

func readWithNode(s *harness.Sandbox) map[string]string {
	module := filepath.Join(harness.Tools(), "node-dotenv")
	if _, err := os.Stat(module); err != nil {
		harness.Skip(s.T, "Node's dotenv is not installed")
	}
	return runJSON[map[string]string](s, "node", "-p",
		`JSON.stringify(require(process.argv[1]).parse(require("fs").readFileSync("values.env")))`, module)
}

func readWithPython(s *harness.Sandbox) map[string]string {
	if s.Capture(s.Command(harness.Need(s.T, "python3"), "-c", "import dotenv")).Status != 0 {
		harness.Skip(s.T, "python-dotenv is not installed")
	}
	return runJSON[map[string]string](s, "python3", "-c", `import dotenv, json; print(json.dumps(dotenv.dotenv_values("values.env")))`)
}

func readWithCompose(s *harness.Sandbox) map[string]string {
	s.Write("compose.yaml", "services:\n  app:\n    image: app\n    env_file: values.env\n")
	values := runJSON[struct {
		Services struct {
			App struct{ Environment map[string]string }
		}
	}](s, "docker-compose", "config", "--format", "json").Services.App.Environment
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, "$$", "$") // the output is a Compose file again
	}
	return values
}
