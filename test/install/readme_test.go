//go:build linux

package install_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"pentect/internal/dotenv"
	"pentect/test/harness"
)

func TestReadmeExamples(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	harness.Check(t, err)
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		script += strings.ReplaceAll(block[1], "go run ./cmd/pentect", "pentect")
	}
	demo, err := dotenv.ReadFile("../../examples/demo.env")
	harness.Check(t, err)
	token := string(demo[0].Value)

	for name, first := range map[string]string{"hook off": "", "hook on": "eval \"$(pentect hook bash)\"\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.New(t)
			harness.Check(t, os.CopyFS(s.Dir+"/examples", os.DirFS("../../examples")))
			result := s.Capture(s.Command("bash", "-eo", "pipefail", s.Write("readme.sh", first+script)))
			harness.Equal(t, strings.Count(result.OK(t), harness.Digest(token)), 2)
			harness.Contains(t, result.Stdout, ">>\n3000\n", `password: "<<PASSWORD_`, "}\n1\n")
			harness.Lacks(t, result.Stdout+result.Stderr, token)
		})
	}
}
