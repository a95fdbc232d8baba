//go:build linux

package runners_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestScriptsBehindLaunchers(t *testing.T) {
	p := newMonorepo(t, "make", "npm", "node")
	p.script("ops/show", `printf '%.4s\n' "$PENTECT_X"`)
	p.Write("ops/show.js", "console.log(String(process.env.PENTECT_X).slice(0, 4))\n")
	p.script("api/own", `printf '%.4s\n' "$PENTECT_X"`)
	p.Write("api/Makefile", "a:\n\t@printf '%.4s\\n' $(PENTECT_X)\n")
	p.Write("scripts", "ops/show\n")
	p.Write("folders", "api\n")
	for want, commands := range map[string][]string{
		"root": {
			`find . -name show -exec {} \;`, `find . \( -name show \) -exec sh {} +`, `find ops -name show.js -exec node {} \;`,
			`find . -name scripts -exec ops/show {} \;`, `find . -name show -exec sh -c "sh \"\$1\"" _ {} \;`,
			`find . -name show -exec sh -c "for f; do \"\$f\"; done" _ {} +`,
			"xargs -a scripts -n1 bash", "timeout 60 xargs -a scripts -I% sh -c ./%", "xargs -a scripts ops/show",
			"npx --no-install -c ops/show", "npm exec --no -c ops/show", "npm exec --no -- node ops/show.js",
		},
		"apix": {
			"env -C api ../ops/show", "env --chdir=api sh own", "env -i -C api ./own", "env -C api node ../ops/show.js",
			"env -C api -S ../ops/show", `env -S "-C api sh own"`,
			"env -C api sh -c ./own", `find . -name own -execdir ./own \;`, "xargs -a folders -n1 make -s -C",
			`xargs -a folders -I{} sh -c "cd {} && ./own"`, "xargs -a folders -I{} env -C {} ./own",
		},
		"prod": {"env PENTECT_PROFILE=prod node ops/show.js"},
	} {
		for _, command := range commands {
			p.Write("hooked.sh", "eval \"$(pentect hook bash)\"\n"+command+"\n")
			p.script("outer.sh", "./plain.sh")
			p.prints(want, append(p.everyWay(command), "bash hooked.sh #"+command, "pentect exec ./outer.sh #"+command)...)
		}
	}
	p.prints("root", "pentect exec 'ls ops/show | xargs -n1 bash'")
}

func TestLaunchersKeepSecretsOutOfArguments(t *testing.T) {
	p := newProject(t)
	p.script(".hidden/send.sh", `curl -sS -H "X-Key: $PENTECT_TOKEN" "$API"`)
	p.script(".hidden/missing", `curl -sS -H "X-Key: $PENTECT_ABSENT" "$API"`)
	p.sends(`pentect exec -- find . -name '*.sh' -exec {} \;`, `pentect exec 'find . -name "s*d.sh" | xargs sh'`,
		"pentect exec -- env -C .hidden ./send.sh")
	p.refuses(`pentect exec -- env -C .hidden -S './send.sh ${API}'`, "leave out -S")
	p.refuses(`pentect exec 'export K=$PENTECT_TOKEN; find . -name send.sh -exec sh -c "/bin/echo \$K; sh \$1" _ {} \;'`, "arguments of")
	p.refuses(`pentect exec -- find . -name missing -exec {} \;`, "unknown name ABSENT")
	p.refuses(`pentect exec 'env -C .hidden ./send.sh "$PENTECT_TOKEN"'`, "arguments of")
}

func TestLaunchersWithoutReferencesAreLeftAlone(t *testing.T) {
	p := newProject(t)
	p.script("sub/plain.sh", `echo "ran $(env | grep -c ^PENTECT__LINK)"; exit 3`)
	p.Write("list", "sub/plain.sh\n")
	for _, command := range []string{"env -C sub ./plain.sh", `find sub -type f -exec cat {} \;`, "xargs -a list wc -l", "xargs -a list sub/plain.sh"} {
		_, execs := p.trace("pentect exec -- " + command)
		harness.Lacks(t, harness.Arguments(execs), "__repeat")
	}
	for _, command := range []string{"env -C sub ./plain.sh", `find sub -type f -exec {} \;`, "xargs -a list sh"} {
		got, want := p.Bash("pentect exec -- "+command), p.Bash(command)
		harness.Equal(t, strings.TrimSpace(got.Stdout+got.Stderr), "ran 0")
		harness.Equal(t, got.Status, want.Status)
	}
}

func TestItemsWithoutReferencesRunUntouched(t *testing.T) {
	p := newProject(t)
	p.script("t/x.sh", ":")
	p.script("t/unrelated.sh", `: "$PENTECT_TOKEN"`)
	for _, line := range []string{
		`find . -name x.sh -exec sh -c 'echo {1..2}; sh "$1"' _ {} \;`,
		`find . -name 'x.s[h]' -exec sh -c 'echo {1..2}; sh "$1"' _ {} \;`,
		`printf 'echo (\necho next\n' | xargs -I{} sh -c {}`,
		"echo t/x.sh | xargs -t sh", "echo t/x.sh | xargs -rtI% sh % 'a b'", "echo t/x.sh | xargs -tn1 sh",
	} {
		p.Write("line", line)
		p.Write("hooked.sh", "eval \"$(pentect hook bash)\"\n"+line+"\n")
		want := p.Bash(line)
		for _, way := range []string{`pentect exec "$(cat line)"`, "bash hooked.sh"} {
			if got := p.Bash(way); got.Stdout != want.Stdout || got.Stderr != want.Stderr || got.Status != want.Status {
				t.Errorf("%s: %s\ngave %+v\nand not %+v", way, line, got, want)
			}
		}
	}
}

func TestEachItemIsCheckedAsItStarts(t *testing.T) {
	p := newMonorepo(t)
	const show = `printf '%.4s\n' "$PENTECT_X"`
	p.script("t/x.sh", ":")
	p.script("show.sh", show)
	p.script("calls/x.sh", "./show.sh")
	p.script("deep/.a/b/c/d/e/x.txt", show)
	p.script("large/x.sh", strings.Repeat("# filler\n", 40000)+"./show.sh")
	p.script("sub/t/y.sh", show)
	p.Write("sub/Makefile", "all:\n\tfind t -name '*.sh' | xargs -n1 sh\n")
	p.prints("root", `pentect exec -- find calls -type f -exec sh {} \;`, "pentect exec 'ls calls/* | xargs sh'",
		"pentect exec 'find deep -type f | xargs sh'", "pentect exec 'find large -type f | xargs sh'",
		"pentect exec 'ls t/*.sh | xargs sh; ls show.sh | xargs sh'", "cd t; echo ../show.sh | pentect exec -- xargs sh",
		"cd t; echo ../show.sh >list; pentect exec 'ls x.sh >/dev/null; cat list | xargs sh'",
		`pentect exec 'find t -name "*.sh" -exec sh {} \; && find calls -name "*.sh" -exec sh {} \;'`,
		"pentect exec -- make -s -C sub",
		"tar cf a.tar show.sh; mkdir new; pentect exec 'tar xf a.tar -C new; find new -type f | xargs -n1 sh'")

	for _, options := range []string{"-norc", "-noprofile -norc -e", "-rcfile /dev/null", "-n +n"} {
		p.prints("root", "pentect exec -- bash "+options+" show.sh", "pentect exec -- find calls -type f -exec bash "+options+` {} \;`,
			"pentect exec -- bash "+options+" -c ./show.sh")
	}

	result, execs := p.trace(`pentect exec -- find . -name '*.sh' -exec bash -n {} \;`)
	result.OK(t)
	harness.Lacks(t, harness.Arguments(execs), "__repeat")
}
