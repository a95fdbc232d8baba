//go:build linux

package evidence_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/test/harness"
	"pentect/test/provider"
)

// Each folder of testdata/homes is a PENTECT_HOME as one release left it, and is never edited.
// When a format changes, record another: TEST_RECORD=NAME go test -run StoredFormats ./test/evidence
//
// Pointers and approvals hold absolute paths, so testdata/project is always copied to one place,
// on a disk that only the test sees.
const fixtureDir = "/srv"

// fixed returns the value that all fixtures have for a purpose. shot.png shows the one for "shown".
func fixed(purpose string) string { return harness.Digest("fixture: " + purpose)[:32] }

func releases(t *testing.T) []string {
	homes, _ := filepath.Glob("testdata/homes/*")
	if len(homes) == 0 {
		t.Fatal("there is no fixture")
	}
	return homes
}

func fixtureProject(t *testing.T) *harness.Sandbox {
	s := harness.New(t)
	project, err := os.OpenRoot("testdata/project")
	harness.Check(t, err)
	defer project.Close()
	mountSmallDisk(s, fixtureDir)
	t.Cleanup(func() { s.Dir = s.Root })
	s.Dir, s.Env = fixtureDir, append(s.Env, "PENTECT_SESSION=fixture")
	harness.Check(t, os.CopyFS(s.Dir, project.FS()))
	s.Write("secrets.env", "IMPORTED="+fixed("imported")+"\nPORT=3000\n")
	s.Write("api/pentect.toml", "[secrets]\nFETCHED = { command = [\"cat\", \"/srv/api/value\"] }\n")
	s.Write("api/value", fixed("fetched"))
	s.Write("web/pentect.toml", "[settings]\nMODE = \"fast\"\n")
	return s
}

func openFixture(t *testing.T, home string) *harness.Sandbox {
	s := fixtureProject(t)
	harness.Check(t, os.CopyFS(s.Home, os.DirFS(home)))
	s.Bash(`chmod -R go= "$PENTECT_HOME"`).OK(t)
	return s
}

func screenshotMessage(s *harness.Sandbox) string {
	return messageOf(fmt.Sprintf(`[{"type":"image","source":{"type":"base64","media_type":"image/png","data":%q}}]`,
		base64.StdEncoding.EncodeToString([]byte(s.Read("shot.png")))))
}

func record(t *testing.T, home string) {
	s, p := fixtureProject(t), newProvider(t)
	s.Config(s.Read("config.toml"))
	s.OK("plugins", "add", "--yes", "plugin")
	handles := s.OK("import", "secrets.env")
	s.Write(s.Home+"/handles.txt", handles)
	s.Set("TYPED", fixed("typed"))
	s.Set("SHOWN", fixed("shown"))
	s.Set("DROPPED", fixed("dropped"))
	s.OK("forget", "DROPPED")
	s.Set("HARMLESS", fixed("plain"))
	s.OK("plain", "HARMLESS")
	s.OK("trust", "--yes", "api")
	s.Bash(`cd web && echo MODE=fast >.env && pentect init --yes`).OK(t)
	delivers(s, "TYPED", fixed("typed"))
	s.Run("exec", "--", "/bin/echo", handleIn(handles, "IMPORTED")).Refused(t)
	s.Feed("api_key="+fixed("found"), "mask").OK(t)

	g := startGateway(s, p.URL)
	p.Script(provider.Do(provider.Call{Tool: "Write", Input: `{"path":"a.txt","content":"listen on ` + handleIn(handles, "PORT") + `"}`}))
	harness.Contains(t, g.post(message(fixed("typed")), http.StatusOK), "listen on 3000")
	g.post(screenshotMessage(s), http.StatusOK)
	g.stop()
	s.OK("stop")
	s.Bash(`rm -r "$PENTECT_HOME"/run "$PENTECT_HOME"/state/*.lock "$PENTECT_HOME"/state/trust/lock`).OK(t)
	harness.Check(t, os.CopyFS(home, os.DirFS(s.Home)))
}

// handleIn returns a name's handle from the output of import.
func handleIn(listing, name string) string {
	_, rest, _ := strings.Cut(listing, name+"=")
	return strings.Fields(rest)[0]
}

func TestStoredFormats(t *testing.T) {
	t.Parallel()
	harness.Need(t, "tesseract")
	if name := os.Getenv("TEST_RECORD"); name != "" {
		t.Run("record", func(t *testing.T) { record(t, "testdata/homes/"+name) })
	}
	for _, home := range releases(t) {
		t.Run(filepath.Base(home), func(t *testing.T) {
			s, p := openFixture(t, home), newProvider(t)
			handles := s.Read(s.Home + "/handles.txt")

			harness.Contains(t, s.OK("log", "--json"), `"event":"stored","label":"IMPORTED"`, `"event":"forgotten","label":"DROPPED"`,
				`"event":"injected","label":"TYPED","channel":"stdin","program":"sha256sum"`, `"event":"refused","reason":"`, `"content_findings":{"API_KEY":1}`)

			// The pointers bring the value back, and the identity key gives it the same handle.
			harness.Equal(t, delivers(s, handleIn(handles, "IMPORTED"), fixed("imported")), "")
			harness.Equal(t, s.OK("--session", "another", "import", "secrets.env"), handles)
			s.OK("--session", "another", "stop")

			// One finding is the config's own pattern's, and one the approved plugin's.
			harness.Contains(t, s.Feed("tkt_12345678 and\nDOOR-1234\n", "mask").OK(t), "<<TICKET_", "<<DOOR_")

			// This broker never had the typed value or the one in the picture.
			g := startGateway(s, p.URL)
			g.post(message("it was "+fixed("typed")), http.StatusOK)
			g.post(`{"messages":[{"role":"assistant","content":[{"type":"tool_use","name":"Write","input":{"content":"listen on 3000"}}]}]}`, http.StatusOK)
			g.post(screenshotMessage(s), http.StatusOK)
			requests := p.Requests()
			harness.Contains(t, requests[0].Text, "it was <<TYPED_")
			harness.Contains(t, requests[1].Text, "listen on "+handleIn(handles, "PORT"))
			harness.Contains(t, requests[2].Text, "<<SHOWN_")
			harness.Equal(t, p.Saw(base64.StdEncoding.EncodeToString([]byte(s.Read("shot.png")))), false)

			if filepath.Base(home) != "0.1.0" { // which had neither declarations nor manifests
				harness.Contains(t, s.Feed("api_key="+fixed("plain"), "mask").OK(t), fixed("plain"))
				harness.Contains(t, s.Bash(`cd api && pentect exec --secret-stdin FETCHED -- sha256sum`).OK(t), harness.Digest(fixed("fetched")))
				harness.Lacks(t, s.Bash(`cd web && echo MODE=fast >.env && pentect check`).Stderr, "MODE")
				harness.Contains(t, s.Bash(`cd web && echo MODE=slow >.env && pentect check`).Stderr, "do not get the change to MODE")
			}

			unreadable, _ := filepath.Glob(s.Home + "/state/*.unreadable")
			harness.Equal(t, strings.Join(unreadable, " "), "")
		})
	}
}
