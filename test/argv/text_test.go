//go:build linux

package argv_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestInlineCode(t *testing.T) {
	b := newBench(t)
	b.need("python3", "node", "perl", "ruby", "php")
	b.Write("template", "a __KEY__ b\nlast\n")
	b.same(
		`echo in | python3 -uc "import sys; print('$PENTECT_TOKEN', sys.argv, repr(sys.path[0]), __name__, input())" x -c`,
		`python3 -c "raise SystemExit(len('$PENTECT_TOKEN'))" || echo $?`,
		`echo in | node -e "console.log('$PENTECT_TOKEN', process.argv[1], require('fs').readFileSync(0, 'utf8'))" x`,
		`node -pe "const key = '$PENTECT_TOKEN'; key.length + key"; node --print "'$PENTECT_TOKEN'"`,
		`perl -lne 'BEGIN { print "start" }' -e "print if s/__KEY__/$PENTECT_TOKEN/" template`,
		`cp template copy; perl -pi.bak -e "s/__KEY__/$PENTECT_TOKEN/" -- copy; cat copy copy.bak`,
		`perl -E "say '$PENTECT_TOKEN', @ARGV" -- -x`,
		`ruby -rjson -ne "puts [\$_.sub('__KEY__', '$PENTECT_TOKEN')].to_json" template`,
		`php -r "echo '$PENTECT_TOKEN', \$argv[1];" x`,
	)
	b.refused(`python3 script.py "$PENTECT_TOKEN"`, "TOKEN would be in the arguments of python3", `NAME="$PENTECT_TOKEN" python3`)
}

func TestTextTools(t *testing.T) {
	b := newBench(t)
	b.need("gawk", "mawk", "jq", "yq", "rg")
	b.Write("template", "a __KEY__ b\nlast\n")
	b.Write("rule.awk", `BEGIN { print key }`)
	b.Write("haystack", "one\nthe "+b.password+" here\n"+b.token+"\n")
	b.same(
		`sed "s/__KEY__/$PENTECT_TOKEN/" template`,
		`cp template copy; sed -Ei -e 1p -e "s|__(KEY)__|\1=$PENTECT_TOKEN|" --expression="\$a $PENTECT_TOKEN" copy; cat copy`,
		`sed --quiet -- "s/__KEY__/$PENTECT_TOKEN/p" <template`,
		`gawk -F ' ' -v n=1 -v key="$PENTECT_TOKEN" '{ print $n, key }' template`,
		`mawk -f rule.awk -v "key=$PENTECT_TOKEN"; mawk "{ sub(/__KEY__/, \"$PENTECT_TOKEN\") } 1" <template`,
		`echo 'a: 1' | yq -y --arg key "$PENTECT_PW" '.key = $key'`,
		`jq -n --arg a 1 --arg key "$PENTECT_PW" '{$a, $key, named: $ARGS.named}'`,
		`echo '{"a": 1}' | jq --compact-output ".key = \"$PENTECT_TOKEN\"" --arg key "$PENTECT_PW"`,
		`rg --hidden -nF "$PENTECT_PW" haystack; rg -c -e one -e "$PENTECT_TOKEN" -- haystack; rg -- "$PENTECT_TOKEN" <haystack`,
	)
	b.refused(`gawk -v key="$PENTECT_PW" 'BEGIN { print key }'`, "PW cannot be given to gawk", `ENVIRON["NAME"]`)
}

func TestAValueThatCodeWouldChangeIsRefused(t *testing.T) {
	b := newBench(t)
	b.need("fish", "gawk", "jq", "python3", "node", "perl", "ruby", "php")
	b.Write("template", "K\n")
	const wouldAlter = "would take for code"
	// Each program prints the value, unless that has one of these in it.
	for program, special := range map[string]string{
		`sed "s|K|$V|" template`:                                         `& \n`,
		`sed -e "c $V" template`:                                         `\n`,
		`find template -exec sed "s|K|$V|" {} +`:                         `& \n`,
		`gawk "{ sub(/K/, \"$V\") } 1" template`:                         `& \n ""`,
		`gawk "BEGIN { print \"$V\" }"`:                                  `\n ""`,
		`jq -rn "\"$V\""`:                                                `\n ""`,
		`python3 -c "print('$V')"`:                                       `\n ''`,
		`node -p "'$V'"`:                                                 `\n ''`,
		"node -p \"\\`$V\\`\"":                                           `\n ${x}`,
		`perl -pe "s|K|$V|" template`:                                    `\n @x ${x}`,
		`perl -le "print '$V'"`:                                          `''`,
		`perl -pe "s|K|'$V'|; s/^'|'\$//g" template`:                     `\n @x ${x} ''`,
		`perl -le "print q<$V>"`:                                         ``,
		`python3 -c "print(r'$V')"`:                                      `''`,
		`python3 -c "print(f'''$V''')"`:                                  `\n ${x} #{1}`,
		`ruby -e "puts '$V'"`:                                            `''`,
		`gawk "{ sub(/K/, \"\\\"$V\"); print substr(\$0, 2) }" template`: `& \n ""`,
		`ruby -e "puts \"$V\""`:                                          `\n "" #{1}`,
		`php -r "echo \"$V\", PHP_EOL;"`:                                 `\n "" ${x}`,
	} {
		for i, piece := range []string{`&`, `\n`, `''`, `""`, `@x`, `${x}`, `#{1}`} {
			name := "V" + strconv.Itoa(i)
			handle := b.Set(name, "Xk9q"+piece+"Zp7wLm3")
			result := b.Run("exec", "V=$PENTECT_"+name+"; "+program)
			if slices.Contains(strings.Fields(special), piece) {
				result.Refused(t, wouldAlter)
			} else {
				harness.Equal(t, result.OK(t), handle+"\n")
			}
		}
	}

	for _, value := range []string{"Xk9q&Zp7wLm3", "R&D", "p&ss", "Tom&Jerry", "&Xk9qZp7wLm4", "Xk9qZp7wLm5&", "https://x.test/?key=Xk9qZp7wLm6&v=2"} {
		b.Set("AMP", value)
		b.Run("exec", `sed "s|K|${PENTECT_AMP:-none}|" template`).Refused(t, wouldAlter, "resolve")
	}
	handle := b.Set("AMP", "Xk9q&Zp7wLm3")
	for _, script := range []string{`s/K/@/`, `1s|a\|b|key=@|g`, `/a/ s,x,y,; s#K#@#`, `s;K;@;`, `s+K+@+`, `s^K^@^`} {
		b.Run("exec", "--", "sed", "-e", strings.ReplaceAll(script, "@", handle), "template").Refused(t, wouldAlter)
	}
	b.Run("exec", `echo template | xargs sed "s|K|$PENTECT_AMP|"`).Refused(t, wouldAlter)
	b.Run("exec", "--shell", "fish", `sed "s|K|$PENTECT_AMP|" template`).Refused(t, wouldAlter)
	b.Run("exec", "--env", "AMP", `sed 's|K|'"$AMP"'|' template`).Refused(t, wouldAlter)
	b.Run("exec", `gawk -v key="$PENTECT_AMP" '{ gsub(/K/, key) } 1' template`).Refused(t, wouldAlter, "resolve")
	for _, line := range []string{
		`gawk -v key="$PENTECT_AMP" '{ gsub(/ /, ""); gsub(/ /, "", key); print key }' template`,
		`gawk -v key="$PENTECT_AMP" 'BEGIN { gsub(/&/, "\\\\&", key) } { sub(/K/, key) } 1' template`,
		`sed "s/K/${PENTECT_AMP//&/\\&}/" template`,
		`echo "$PENTECT_AMP" | sed -n "/$PENTECT_AMP/p"`,
	} {
		harness.Equal(t, b.OK("exec", line), handle+"\n")
	}
	b.Set("JSON", `{"key": "Xk9q\nZp7wLm7"}`)
	harness.Equal(t, b.OK("exec", `node -p "const given = $PENTECT_JSON; given.key.length"`), "12\n")
}

func TestGitGrep(t *testing.T) {
	b := newBench(t)
	b.Write("committed", "key="+b.token+"\n")
	b.Bash("git init -q && git add committed").OK(t)
	b.same(`git grep -n "$PENTECT_TOKEN"`, `git -C . grep --cached -lF -e "$PENTECT_TOKEN" -- committed`, `git grep -c "$PENTECT_TOKEN" -- .`)
	b.refused(`git log -S"$PENTECT_TOKEN"`, "git log -p | grep")
}

func TestKeysAndArchives(t *testing.T) {
	b := newBench(t)
	b.need("openssl", "gpg", "zip", "unzip", "sshpass")
	b.Write("plain", "the text\n")
	b.Write("ask", "#!/bin/sh\nprintf 'password: ' >/dev/tty; IFS= read -r answer </dev/tty; printf '%s\\n' \"$answer\"\n")

	// Each file is opened again by another way in, so that a wrong password cannot pass for the right one.
	b.same(
		`openssl enc -aes-256-cbc -pbkdf2 -pass "pass:$PENTECT_PW" <plain | PW=$PENTECT_PW openssl enc -d -aes-256-cbc -pbkdf2 -pass env:PW`,
		`openssl aes-128-cbc -pbkdf2 -nosalt -a -k "$PENTECT_PW" -in plain; openssl passwd -6 -salt s "$PENTECT_PW"`,
		`gpg -q --no-autostart --batch --yes --s2k-count 65536 --passphrase "$PENTECT_PW" -o sealed -c plain; gpg -q --no-autostart --batch --no-symkey-cache --passphrase-fd 3 -d sealed 3<<<"$PENTECT_PW"`,
		`rm -f a.zip; ZIPOPT=-j zip -qP "a b'$PENTECT_TOKEN" a.zip "$PWD/plain"; unzip -pP "a b'$PENTECT_TOKEN" a.zip plain
			KEY=$PENTECT_TOKEN python3 -c 'import os, zipfile; print(zipfile.ZipFile("a.zip").read("plain", ("a b\x27" + os.environ["KEY"]).encode()))'
			unzip -tP wrong a.zip >/dev/null 2>&1 || echo locked`,
		`sshpass -p "$PENTECT_PW" ./ask`,
	)
	b.refused(`zip -P "$PENTECT_PW" b.zip plain`, "PW cannot be given to zip")
	b.refused(`openssl dgst -sha256 -hmac "$PENTECT_TOKEN" plain`, "openssl has no way to take this but as an argument")
	harness.Equal(t, b.script(`KEY="$PENTECT_PW" perl -MDigest::SHA=hmac_sha256_hex -0777ne 'print hmac_sha256_hex($_, $ENV{KEY}), "\n"' <plain >mac`), "")
	harness.Contains(t, b.Capture(b.Command("openssl", "dgst", "-sha256", "-hmac", b.password, "plain")).OK(t), b.Read("mac"))
	harness.Equal(t, b.script(`openssl enc -aes-128-cbc -pbkdf2 -pass env:PENTECT_PW <plain | openssl enc -d -aes-128-cbc -pbkdf2 -k "$PENTECT_PW"`), "the text\n")
}

func TestWrappers(t *testing.T) {
	b := newBench(t)
	b.need("parallel")
	b.record(answering("{}"))
	b.Write("d/one", "1")
	b.same(
		`nohup setsid -w stdbuf -oL ionice -c 3 nice -n 1 flock lock curl -sH "X-Key: $PENTECT_PW" $API`,
		`printf 'a\nb c\n' | xargs -I_ curl -sG -H "X-Key: _$PENTECT_TOKEN" --data-urlencode q=_ $API`,
		`printf '%s\n' $API/a $API/b $API/c | timeout 60 xargs -n 2 curl -s -u "me:$PENTECT_PW"`,
		`find d -type f -exec curl -s -d @{} "$API/{}?key=$PENTECT_TOKEN" \; -exec grep -Lv "$PENTECT_TOKEN" {} + -print`,
	)
	b.same(
		`printf '  A=%s\n\nB="x y" '"C='' D=\\\\ \\\\\"" "$PENTECT_TOKEN" | xargs; xargs </dev/null`,
		`: "$PENTECT_TOKEN"; echo false a | xargs -n 1; printf 'a\nb\n' | parallel -k echo; xargs -a <(echo c) echo; env -S 'echo ${API}'`,
	)
	b.refused(`echo "$PENTECT_TOKEN" | parallel echo`, "arguments of parallel")
	b.refused(`parallel echo :::: <(echo "$PENTECT_TOKEN")`, "arguments of parallel")
	b.refused(`{ echo first; echo "$PENTECT_TOKEN"; } | xargs touch`, "TOKEN would be in the arguments of xargs")
	harness.Equal(t, b.Exists("first"), false)
	b.refused(`KEY=$PENTECT_TOKEN env -S 'tool ${KEY}'`, "TOKEN would be in the arguments of env")
	b.refused(`echo a | xargs tool "$PENTECT_TOKEN"`, "arguments of tool")
	b.refused(`find d -exec tool "$PENTECT_TOKEN" {} +`, "arguments of tool")
	b.refused(`sudo curl -H "X-Key: $PENTECT_TOKEN" $API`, "sudo would not pass it on", "| sudo … sh -c")
	b.refused(`ssh host "tool $PENTECT_TOKEN"`, "arguments of ssh", "| ssh HOST")
}

func TestOwnRows(t *testing.T) {
	b := newBench(t)
	rows := `
[[programs]]
name = "deployer"
command = "login"
at = "-p -password"
env = "DEPLOYER_PASSWORD"

[[programs]]
name = "deployer"
at = "--set"
form = "{key}={value}"
args = "--set-file {file}"
text = "{key}: {json}\n"
hint = "ask the platform team"

[[programs]]
name = "retry"
wraps = true
`
	b.Write("bin/deployer", "#!/bin/sh\n[ \"$1\" = --set-file ] && cat \"$2\" || echo \"$* $DEPLOYER_PASSWORD\"\n")
	b.Write("bin/retry", "#!/bin/sh\nexec \"$@\"\n")
	b.Write(".pentect/config.toml", rows)
	b.refused(`bin/deployer login -p "$PENTECT_PW"`, "PW would be in the arguments of deployer", "[[programs]]")

	b.Config(rows)
	b.script(`{ bin/deployer login -password "$PENTECT_PW" me; bin/retry bin/deployer --set="key=$PENTECT_TOKEN"; } >result`)
	harness.Equal(t, b.Read("result"), "login me "+b.password+"\nkey: \""+b.token+"\"\n")
	b.refused(`bin/deployer push -p "$PENTECT_PW"`, "deployer can take a secret in --set NAME=…", "ask the platform team")
}
