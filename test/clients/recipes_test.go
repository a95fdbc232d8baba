//go:build unix && soak

package clients

import (
	"strings"
	"testing"

	"pentect/test/clients/driver"
	"pentect/test/harness"
	"pentect/test/provider"
)

func init() { realClients = append(realClients, driver.Pi()) }

// The commands are those of docs/reference/clients.md.
func TestRecipes(t *testing.T) {
	for _, c := range []struct {
		name, command string
		shell         func(command string) provider.Call
		edit          func(path, old, new string) provider.Call
		end           provider.Step
	}{{
		"cline", `cline auth --provider openai-compatible --baseurl "$OPENAI_BASE_URL" --apikey "$OPENAI_API_KEY" --modelid gpt-5.5 &&
			cline "$PROMPT"`,
		func(command string) provider.Call {
			return provider.Call{Tool: "run_commands", Input: `{"commands":[` + provider.Quote(command) + `]}`}
		},
		func(path, old, new string) provider.Call {
			return provider.Call{Tool: "editor", Input: driver.Object("path", path, "old_text", old, "new_text", new)}
		},
		provider.Do(provider.Call{Tool: "submit_and_exit", Input: `{"summary":"The mode is now 2.","verified":true}`}),
	}, {
		"goose", `ANTHROPIC_HOST=$ANTHROPIC_BASE_URL goose run --provider anthropic --model claude-sonnet-4-5 --text "$PROMPT"`,
		func(command string) provider.Call {
			return provider.Call{Tool: "shell", Input: driver.Object("command", command)}
		},
		func(path, old, new string) provider.Call {
			return provider.Call{Tool: "edit", Input: driver.Object("path", path, "before", old, "after", new)}
		},
		provider.Say("done"),
	}} {
		t.Run(c.name, func(t *testing.T) {
			u, value := newUser(t, driver.Client{Name: c.name}), harness.Token()
			dotenv := u.Write(".env", "API_TOKEN="+value+"\nMODE=1\n")
			addresses, stop := serve(u.Sandbox, "--upstream", u.provider.URL)
			defer stop()
			handle := strings.TrimSpace(u.Feed(value, "mask").OK(t))
			// The recipes pass each address on by themselves.
			command := strings.NewReplacer("$OPENAI_BASE_URL", addresses["OPENAI_BASE_URL"],
				"$ANTHROPIC_BASE_URL", addresses["ANTHROPIC_BASE_URL"]).Replace(c.command)
			u.setenv("PROMPT=remember "+value, "OPENAI_API_KEY="+driver.Key, "ANTHROPIC_API_KEY="+driver.Key,
				"GOOSE_DISABLE_KEYRING=1", "SHELL=/bin/bash")
			u.provider.Script(provider.Do(c.shell("cat .env")), provider.Do(c.shell(digestOf(handle))),
				provider.Do(c.edit(dotenv, handle+"\nMODE=1", handle+"\nMODE=2")), c.end)
			result := u.Bash(command)
			turns := u.provider.Turns()
			if len(turns) != 4 || result.Status != 0 {
				t.Fatalf("the provider got %d turns\n%s%s", len(turns), result.Stdout, result.Stderr)
			}
			harness.Contains(t, turns[1].Result, "API_TOKEN="+handle)
			harness.Contains(t, turns[2].Result, harness.Digest(value))
			if got := u.Sandbox.Read(".env"); got != "API_TOKEN="+value+"\nMODE=2\n" {
				t.Errorf(".env holds %q after an edit that said:\n%s", got, turns[3].Result)
			}
			u.neverSent(value)
		})
	}
}

func TestPisProviders(t *testing.T) {
	for api, path := range map[string]string{
		"openai-completions":      "/team/v1/chat/completions",
		"openai-responses":        "/team/v1/responses",
		"google-generative-ai":    "/team/v1/models/m:streamGenerateContent?alt=sse",
		"bedrock-converse-stream": "",
	} {
		t.Run(api, func(t *testing.T) {
			u := newUser(t, driver.Pi())
			u.Write(u.home(".pi/agent/models.json"),
				`{"providers":{"team":{"api":"`+api+`","baseUrl":"`+u.provider.URL+`/team/v1","apiKey":"k","models":[{"id":"m"}]}}}`)
			if path == "" {
				result := u.Run("pi", "--model", "team/m", "--print", "hello")
				harness.Contains(t, result.Stderr, "pentect cannot protect team")
				harness.Equal(t, len(u.provider.Requests()), 0)
				return
			}
			u.Write(u.home(".pi/agent/settings.json"), driver.Object("shellPath", harness.Need(t, "zsh")))
			harness.Equal(t, u.withoutKey("--model", "team/m").Path, path)
		})
	}
}

func TestPiOnATerminal(t *testing.T) {
	u, value := newUser(t, driver.Pi()), harness.Token()
	handle := u.Set("API_TOKEN", value)
	u.provider.Script(provider.Say("first:answer"), provider.Do(u.Shell(digestOf(handle))), provider.Say("second:answer"))
	term := u.Terminal(u.Command(harness.Binary(), "pi", "--upstream", u.provider.URL, "remember "+value))
	term.Expect("first:answer")
	term.Type("/reload\r")
	term.Expect("Reloaded")
	term.Type("again\r")
	term.Expect("second:answer")
	term.Type("/quit\r")
	term.Expect("pentect: hid ")
	harness.Equal(t, term.Expect(" from the provider"), "1 secret")
	harness.Contains(t, term.Screen(), "Pentect is on")
	harness.Contains(t, u.provider.Turns()[2].Result, harness.Digest(value))
	u.neverSent(value)
}
