//go:build linux

package ci_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"pentect/test/harness"
)

const (
	plainShell   = "bash"
	wrappedShell = "pentect exec -- bash -eo pipefail {0}"
)

// outcome is what a step leaves, read as the runner's source reads it.
type outcome struct {
	harness.Result
	// files is the content of the step's files, and shown all that the runner would show of them and of the output.
	files, shown string
	masks        []string
}

func runWithFiles(s *harness.Sandbox, j *job, shell, text string) (o outcome) {
	env, names := map[string]string{}, []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY"}
	for _, name := range names {
		env[name] = s.Write(s.T.TempDir()+"/"+name, "")
	}
	s.Write("path", strings.TrimSuffix(harness.Binary(), "/pentect"))
	o.Result = j.run(step{Run: text, Shell: shell, Env: env}, strings.NewReplacer())
	for _, name := range names {
		o.files += s.Read(env[name])
	}
	obeying := true
	for line := range strings.Lines(o.Stdout + o.Stderr) {
		data, isMask := strings.CutPrefix(strings.TrimSpace(line), "::add-mask::")
		obeying = line == "::pause::\n" || obeying && line != "::stop-commands::pause\n"
		if isMask && obeying {
			o.masks = append(o.masks, strings.NewReplacer("%0D", "\r", "%0A", "\n", "%25", "%").Replace(data))
		} else {
			o.shown += line
		}
	}
	for line := range strings.Lines(o.files) {
		for _, mask := range o.masks {
			line = strings.ReplaceAll(line, mask, "***")
		}
		o.shown += line
	}
	return o
}

func jobWithToken(t *testing.T) (s *harness.Sandbox, j *job, token string) {
	s, token, _ = runner(t)
	token += "%0A"
	j = githubJob(s, "1")
	t.Cleanup(j.finish)
	s.Write(".env", "TOKEN="+token+"\nPORT=3000\n")
	runWithFiles(s, j, plainShell, "pentect import .env").OK(t)
	return s, j, token
}

func TestRunnerHidesASecretInTheStepsFiles(t *testing.T) {
	s, j, token := jobWithToken(t)
	s.Write("write.sh", `echo "T=$PENTECT_TOKEN" >>"$GITHUB_ENV"`)
	for _, c := range []struct{ shell, text string }{
		{wrappedShell, `echo "T=$PENTECT_TOKEN" >>"$GITHUB_ENV"; printf 'no newline' >&2`},
		{wrappedShell, `echo "url=pg://app:$PENTECT_TOKEN@db" >>"$GITHUB_OUTPUT"`},
		{wrappedShell, `echo "| key | $PENTECT_TOKEN |" >>"$GITHUB_STEP_SUMMARY"`},
		{wrappedShell, `echo ::stop-commands::pause; echo ::pause::; echo "t=$PENTECT_TOKEN" >>"$GITHUB_STATE"`},
		{wrappedShell, `pentect exec -- bash write.sh 2>&1 | tee log`},
		{plainShell, `pentect exec -- bash write.sh 2>&1 | tee log`},
		{plainShell, `out=$(pentect exec -- bash write.sh 2>&1); echo "$out" >log`},
		{plainShell, `exec 2> >(cat >log); pentect exec -- bash write.sh; true`},
		{plainShell, `pentect exec --raw-stdout 'echo "T=$PENTECT_TOKEN"' >>"$GITHUB_ENV"`},
		{plainShell, `pentect exec 'echo "T=$PENTECT_TOKEN"' >>"$GITHUB_ENV"`},
		{plainShell, `pentect exec 'echo "T=$PENTECT_TOKEN"' >>"$GITHUB_ENV" 2>&1`},
		{plainShell, `pentect exec 'echo "T=$PENTECT_TOKEN" >&2' >>"$GITHUB_ENV" 2>&1`},
		{wrappedShell, `pentect exec --env TOKEN -- printenv TOKEN >>"$GITHUB_OUTPUT"`},
		{plainShell, `pentect gateway -- sh -c 'grep TOKEN .env >>"$GITHUB_ENV"'`},
		{plainShell, `pentect read .env | pentect resolve >>"$GITHUB_ENV"`},
	} {
		s.Write("log", "")
		o := runWithFiles(s, j, c.shell, c.text)
		o.OK(t)
		harness.Contains(t, c.text+o.files, token)
		harness.Lacks(t, c.text+o.shown+s.Read("log"), token[:20])
	}
}

func TestAddMaskGoesToTheRunnerAndPastTee(t *testing.T) {
	s, j, _ := jobWithToken(t)
	for _, shell := range []string{plainShell, wrappedShell} {
		fresh := harness.Token()
		s.Write("fresh", fresh)
		o := runWithFiles(s, j, shell, `pentect exec 'echo before; echo "::add-mask::$(cat fresh)"; echo after' | tee log`)
		o.OK(t)
		harness.Equal(t, s.Read("log"), "before\nafter\n")
		harness.Equal(t, strings.Join(o.masks, " "), fresh)

		o = runWithFiles(s, j, shell, `pentect exec 'printf "::add-mask::%s" "$(cat fresh)"' | tee log`)
		harness.Equal(t, s.Read("log"), "")
		harness.Equal(t, strings.Join(o.masks, " "), fresh)
	}
}

func TestRunnerHidesEncodedAndMultiLineSecretsAndNothingElse(t *testing.T) {
	s, j, token := jobWithToken(t)
	first, second := harness.Token(), harness.Token()
	s.Write("key", "{\n  \"a\": \""+first+"\",\n  \"b\": \""+second+"\"\n}")
	runWithFiles(s, j, plainShell, "pentect set KEY <key").OK(t)
	o := runWithFiles(s, j, wrappedShell, `{ echo "K<<END"; echo "$PENTECT_KEY"; echo END; echo "PORT=$PENTECT_PORT"
		echo "B=$(printf %s "$PENTECT_TOKEN" | base64)"; echo "SHA=$(echo | sha256sum)"; } >>"$GITHUB_OUTPUT"; exit 3`)
	harness.Equal(t, o.Status, 3)
	encoded := base64.StdEncoding.EncodeToString([]byte(token))[:40]
	harness.Contains(t, o.files, first, second, encoded)
	harness.Lacks(t, o.shown, first, second, encoded)
	harness.Contains(t, o.shown, "K<<END\n{\n", "PORT=3000", harness.Digest("\n"))
}

func TestSecretIsTakenBackIfTheRunnerCannotBeTold(t *testing.T) {
	s, j, token := jobWithToken(t)
	for shell, text := range map[string]string{
		wrappedShell: `echo "T=$PENTECT_TOKEN" >>"$GITHUB_OUTPUT"; echo ::stop-commands::pause`,
		plainShell:   `exec > >(tee log) 2>&1; pentect exec 'echo "T=$PENTECT_TOKEN" >>"$GITHUB_OUTPUT"'`,
	} {
		s.Write("log", "")
		o := runWithFiles(s, j, shell, text)
		harness.Equal(t, o.Status, 125)
		harness.Contains(t, o.shown, "T=<<TOKEN_", "$GITHUB_OUTPUT")
		harness.Lacks(t, o.shown+o.files+s.Read("log"), token[:20])
	}
}
