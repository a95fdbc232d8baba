//go:build unix

package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pentect/internal/envvar"
	"pentect/test/harness"
	"pentect/test/provider"
)

// repository is a project with one commit, whose .env is ignored and holds API_TOKEN.
type repository struct {
	*harness.Sandbox
	token, handle string
}

func newRepository(t *testing.T) repository {
	harness.Need(t, "git")
	r := repository{Sandbox: harness.New(t), token: harness.Token()}
	r.Write(".gitignore", ".env\nprivate/\n")
	r.Write(".env", "API_TOKEN="+r.token+"\n")
	r.Write("app.py", "key = 'TODO'\n")
	r.Write("private/.keep", "")
	r.Bash("git init -q && git config user.name a && git config user.email a@example.com && git add . && git commit -qm first").OK(t)
	r.handle = r.Set("API_TOKEN", r.token)
	return r
}

// agents runs an agent's command, in which HANDLE stands for the handle.
func (r repository) agents(command string, flags ...string) harness.Result {
	cmd := r.Command(harness.Binary(), append(append([]string{"exec"}, flags...), strings.ReplaceAll(command, "HANDLE", r.handle))...)
	cmd.Env = append(cmd.Env, envvar.Launcher+"=test")
	return r.Capture(cmd)
}

// follow has the user run the command with which some advice ends.
func (r repository) follow(advice string) {
	_, command, found := strings.Cut(advice, "ask the user to run: `")
	command, _, _ = strings.Cut(command, "`")
	harness.Equal(r.T, found, true)
	r.Bash("cd / && " + command).OK(r.T)
}

func TestFileGetsAValueByGitsViewOfIt(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	a, outside := startAgent(r.Sandbox), t.TempDir()
	harness.Check(t, os.Symlink("../app.py", filepath.Join(r.Dir, "private", "link")))
	write := func(path string) block {
		input := fmt.Sprintf(`{"file_path":%q,"content":"key=%s\n"}`, path, r.handle)
		return a.ask(`"go"`, provider.Do(provider.Call{Tool: "Write", Input: input}))
	}
	for _, path := range []string{".env", "private/new/config.ini", outside + "/config.ini"} {
		harness.Equal(t, write(path).Input.Content, "key="+r.token+"\n")
	}
	for path, reason := range map[string]string{
		"app.ini": "git would commit", "private/link": "git would commit", ".env.example": "an example",
		"private/NOTES.md": "read by people", outside + "/README": "read by people", outside + "/app.sample.ini": "an example",
		outside + "/pr-body.txt": "read by people", "private/env.template.yml": "an example",
	} {
		harness.Contains(t, write(path).Input.Reason, reason)
	}
	draft := fmt.Sprintf(`{"file_path":"private/x.txt","content":"It fails with %s today."}`, r.handle)
	harness.Contains(t, a.ask(`"go"`, provider.Do(provider.Call{Tool: "Write", Input: draft})).Input.Reason, "read by people")
	netrc := fmt.Sprintf(`{"file_path":"private/_netrc","content":"machine a login b password %s"}`, r.handle)
	harness.Contains(t, a.ask(`"go"`, provider.Do(provider.Call{Tool: "Write", Input: netrc})).Input.Content, r.token)

	r.follow(write("it's here.ini").Input.Reason)
	harness.Equal(t, write("it's here.ini").Input.Content, "key="+r.token+"\n")
	harness.Equal(t, write("app.ini").Name, "pentect_stopped")
	r.agents("pentect allow API_TOKEN app.ini").Refused(t, "under an AI client")

	r.Write("old.md", "it was "+r.token+"\n")
	harness.Contains(t, write("old.md").Input.Content, r.token)
	r.Bash("git add old.md").OK(t)
	harness.Contains(t, write("app.ini").Input.Content, r.token)
	harness.Equal(t, write("NOTES.md").Name, "pentect_stopped")

	write("private/" + r.token[:12] + ".ini")
	log := r.OK("log")
	harness.Contains(t, log, "tool Write file config.ini", "file (withheld)", "allowed")
	harness.Lacks(t, log, r.token[:8], outside)
}

func TestToolThatNamesAFileIsJudgedByIt(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	a := startAgent(r.Sandbox)
	call := func(tool, place string) block {
		return a.ask(`"go"`, provider.Do(provider.Call{Tool: tool, Input: `{` + place + `,"secret":"` + r.handle + `"}`}))
	}
	const set = "mcp__app__set_config"
	harness.Equal(t, call(set, `"file":"private/app.ini"`).Name, set)
	harness.Equal(t, call("mcp__vault__write", `"path":"secret/shop"`).Name, "mcp__vault__write")
	harness.Contains(t, call(set, `"file":"new.ini"`).Input.Reason, "git would commit")
	r.follow(call(set, `"file":"app.py"`).Input.Reason)
	harness.Equal(t, call(set, `"file":"app.py"`).Name, set)
}

func TestModelIsToldThatAMentionStayed(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	a := startAgent(r.Sandbox)
	input := `{"text":"` + r.handle + `"}`
	var told string
	for path, body := range map[string]string{
		"/v1/messages": `{"tools":[{"name":"x"}],"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"mcp__web__type","input":` + input + `}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"done"}]}]}]}`,
		"/v1/chat/completions": `{"tools":[{}],"messages":[{"role":"assistant","tool_calls":[{"id":"1","type":"function",
			"function":{"name":"mcp__web__type","arguments":` + provider.Quote(input) + `}}]},{"role":"tool","tool_call_id":"1","content":"done"}]}`,
		"/v1/responses": `{"tools":[{}],"input":[{"type":"function_call","call_id":"1","name":"type","arguments":` + provider.Quote(input) + `},
			{"type":"function_call_output","call_id":"1","output":[{"type":"input_text","text":"done"}]}]}`,
		"/v1beta/models/m:generateContent": `{"tools":[{}],"contents":[{"role":"model","parts":[{"functionCall":{"name":"type","args":` + input + `}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"type","response":{"output":"done"}}}]}]}`,
	} {
		base := map[bool]string{true: `${OPENAI_BASE_URL%/v1}`, false: "$GOOGLE_GEMINI_BASE_URL"}[strings.HasPrefix(path, "/v1/")]
		if path == "/v1/messages" {
			base = "$ANTHROPIC_BASE_URL"
		}
		for range 2 { // the second time from the cache
			response, err := http.Post(a.shell(`printf %s "`+base+`"`)+path, "application/json", strings.NewReader(body))
			harness.Check(t, err)
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
			requests := a.provider.Requests()
			told = requests[len(requests)-1].Text
			harness.Contains(t, told, "done", r.handle+" went to this tool as it is written")
		}
	}
	typed := func() string {
		return a.ask(`"go"`, provider.Do(provider.Call{Tool: "mcp__web__type", Input: input})).Input.Text
	}
	harness.Equal(t, typed(), r.handle)
	r.follow(told)
	harness.Equal(t, typed(), r.token)

	port := r.Set("PORT", "3000")
	r.OK("plain", "PORT")
	posted := a.ask(`"go"`, provider.Do(provider.Call{Tool: "mcp__chat__post", Input: `{"text":"it is on port ` + port + `"}`}))
	harness.Equal(t, posted.Input.Text, "it is on port 3000")

	a.ask(`"go"`, provider.Do(provider.Call{Tool: "mcp__db__connect", Input: `{"url":"postgres://app:` + r.handle + `@db.example.com:5432/shop"}`}))
	harness.Contains(t, r.OK("log"), "tool mcp__db__connect db.example.com")
}

func TestAgentsCommandsDoNotPublishAValue(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	r.Write("private/template", "k: ${PENTECT_API_TOKEN}\n")
	for command, reason := range map[string]string{
		`echo "API_TOKEN=HANDLE" >> .env.example`:                                  "an example",
		"cat > NOTES.md <<'EOF'\nit is HANDLE\nEOF":                                "read by people",
		`cd private && { echo a; printf %s "$PENTECT_API_TOKEN"; } > ../app.py`:    "git would commit",
		`T="HANDLE"; f=new.py; echo "$T" | base64 | tee -a "$f" >/dev/null`:        "git would commit",
		`echo "HANDLE" > /dev/..$PWD/app.py`:                                       "git would commit",
		`sed -i "s/TODO/HANDLE/" *.py`:                                             "git would commit",
		`pentect resolve --template -o new.yml private/template`:                   "git would commit",
		`eval 'printenv PENTECT_API_TOKEN > new.txt'`:                              "git would commit",
		`git commit --allow-empty -m "rotate HANDLE"`:                              "plain name",
		"git commit --allow-empty -m \"$(cat <<'EOF'\nrotate HANDLE\nEOF\n)\"":     "plain name",
		`echo "rotate HANDLE" | git commit --allow-empty -F -`:                     "plain name",
		`gh issue create --title t --body "Bearer HANDLE (redacted)"`:              "plain name",
		"gh pr comment 1 --body-file - <<'EOF'\nsee HANDLE\nEOF":                   "plain name",
		`echo '{"text":"see HANDLE"}' | curl -d @- file:///none`:                   "plain name",
		`printf '{"to":"%s","text":"%s"}' a 'HANDLE' | curl -d @- file:///none`:    "plain name",
		`curl -d "$(jq -n --arg t 'see HANDLE' '{text: $t}')" file:///none`:        "plain name",
		`jq -n --arg body 'see HANDLE' '{$body}' | curl -d @- file:///none`:        "plain name",
		`echo '{"text":"see HANDLE"}' > private/b.json`:                            "read by people",
		`gh api repos/a/b/issues -f body="see HANDLE"`:                             "plain name",
		`curl -d '{"channel":"a","text":"the key \"HANDLE\" fails"}' file:///none`: "plain name",
	} {
		r.agents(command).Refused(t, reason)
	}
	if _, err := os.Stat("/bin/zsh"); err == nil {
		r.agents(`echo "HANDLE" > app.py`, "--shell=zsh").Refused(t, "git would commit")
		r.agents(`echo "HANDLE" > private/z`, "--shell=zsh").OK(t)
	}
	harness.Equal(t, r.Bash("git status --short; git rev-list --count HEAD").OK(t), "1\n")

	for _, command := range []string{
		`echo "B=HANDLE" >> .env`,
		`echo "KEY_CONTENT=HANDLE" >> .env; echo '{"content":"HANDLE"}' > private/key.json`,
		`printf '{"text":"%s","token":"%s"}' hi 'HANDLE' | curl -s -d @- file:///dev/null`,
		`echo keys >> .gitignore && echo "HANDLE" > keys`,
		`printf %s "HANDLE" | sha256sum > digest; echo "${#PENTECT_API_TOKEN} ${PENTECT_API_TOKEN:+set}" > facts`,
		`sum=$(printf %s "HANDLE" | sha256sum); echo "$sum $(printf %s "HANDLE" | wc -c)" > digest`,
		`pentect resolve --template private/template | sha256sum`,
		`sed "s/HANDLE/changeme/" .env > .env.example`,
		`curl -s -H "Authorization: Bearer HANDLE" -d '{"text":"hi","password":"HANDLE"}' file://localhost/dev/null > answer`,
	} {
		harness.Equal(t, r.agents(command).Stderr, "")
	}
	harness.Contains(t, r.agents("cp .env .env.sample").Stderr, `.env.sample" now has the real value of API_TOKEN`)
	harness.Contains(t, r.agents("cp .env .env.dist; exec >&- 2>&-; sleep 0.1").Stderr, `.env.dist" now has the real value of API_TOKEN`)
	const post = `curl -s -d "text=HANDLE" file:///dev/null`
	r.follow(r.agents(post).Stderr)
	r.agents(post).OK(t)
	harness.Contains(t, r.OK("log"), "via write to echo file keys", "to curl localhost")

	const write = `echo "HANDLE" > fixture.txt`
	r.follow(r.agents(write).Stderr)
	r.agents(write).OK(t)
	harness.Equal(t, r.Read("fixture.txt"), r.token+"\n")
	r.OK("exec", `echo "`+r.handle+`" > mine.txt`) // a person's commands are not judged
}

func TestAgentsShellWritesAValueOnlyWhereItMeansItself(t *testing.T) {
	t.Parallel()
	r := newRepository(t)
	const password = `Yk9q$Zp7w\ #&Lm3`
	r.handle = r.Set("PW", password)
	for _, command := range []string{
		"cat > private/a.sh <<'EOF'\nexport P=\"HANDLE\"\nEOF",
		"tee private/a.json <<EOF\n{\"p\": \"$PENTECT_PW\"}\nEOF",
		`echo "P=HANDLE" >> .env`,
		`{ echo A=1; echo; echo "P=$PENTECT_PW"; } >> .env`,
		`printf 'A=%s\nP=%s\n' 1 "$PENTECT_PW" >> .env`,
		`echo p: "$PENTECT_PW" | tee private/a.yml`,
		`sed -i "s/TODO/HANDLE/" private/.keep`,
	} {
		r.agents(command).Refused(t, "pentect resolve --template")
	}
	for _, command := range []string{
		"cat > private/a.sh <<'EOF'\nexport P='HANDLE'\nEOF",
		`echo "HANDLE" > private/password`,
		`printf 'P=%q\n' "$PENTECT_PW" > private/c.sh`,
		`{ echo '{'; printf '"p": "%s"\n' "$PENTECT_API_TOKEN"; echo '}'; } > private/c.json`,
		`{ echo A=1; printf "P='%s'\n" "$PENTECT_PW"; } > private/d.sh`,
		`echo "p: $PENTECT_API_TOKEN" > private/b.yml`,
		`echo 'P="${PENTECT_PW}"' > private/b.sh && pentect resolve --template private/b.sh -o private/b.sh`,
	} {
		r.agents(command).OK(t)
	}
	harness.Equal(t, r.Bash(`. private/a.sh; echo "$P"; . private/b.sh; echo "$P"`).OK(t), password+"\n"+password+"\n")
}
