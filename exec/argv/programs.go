package argv

// programs is the table. Where several rows apply to a command, the first that says something decides.
// The fields are described on program, syntax and config.Move.
var programs = []program{
	// Wrappers.
	{names: "env", syntax: syntax{valued: "uCSP", flags: "ignore-environment null debug", inOrder: true},
		wraps: afterAssignments, builds: splitsString, later: laterOfEnv, plan: planEnv,
		hint: `env can take a secret without -S:  env NAME="$REF" …`},
	{names: "command", syntax: inOrder, wraps: unlessLookingUp, plan: planBuiltin, hint: "leave out its options"},
	{names: "exec", syntax: syntax{valued: "a", inOrder: true}, wraps: firstOperand, plan: planBuiltin, hint: "leave out its options"},
	{names: "timeout gtimeout", syntax: syntax{valued: "ks", flags: "foreground preserve-status verbose", inOrder: true},
		wraps: secondOperand},
	{names: "time gtime", syntax: syntax{valued: "fo", flags: "append portability quiet verbose", inOrder: true}, wraps: firstOperand},
	{names: "nice ionice", syntax: syntax{valued: "cn", flags: "ignore", inOrder: true}, wraps: firstOperand},
	{names: "nohup setsid", syntax: syntax{flags: "ctty fork wait", inOrder: true}, wraps: firstOperand},
	{names: "stdbuf", syntax: syntax{valued: "ioe", inOrder: true}, wraps: firstOperand},
	{names: "caffeinate", syntax: syntax{valued: "tw", inOrder: true}, wraps: firstOperand},
	{names: "taskset chrt", syntax: syntax{flags: "all-tasks cpu-list batch fifo idle other rr", inOrder: true}, wraps: secondOperand},
	{names: "flock", syntax: syntax{valued: "wE", flags: "close exclusive nb nonblock shared verbose", inOrder: true},
		wraps: secondOperand},
	{names: "sshpass", syntax: syntax{valued: "fdP", attached: "e", inOrder: true}, wraps: firstOperand, reads: "-e",
		moves: []move{{At: "-p", Args: "-e", Env: "SSHPASS"}}},
	{names: "uv poetry pdm hatch pipx", commands: "run", wraps: firstOperand, reach: runner,
		syntax: syntax{valued: "pw", flags: "active all-extras dev frozen isolated locked offline quiet", inOrder: true}},
	{names: "npx uvx bunx", syntax: syntax{valued: "cp", flags: "yes quiet", inOrder: true}, wraps: firstOperand, reach: runner},
	{names: "bundle pnpm", commands: "exec, dlx", syntax: inOrder, wraps: firstOperand, reach: runner},
	{names: "pipenv", commands: "run", syntax: inOrder, wraps: firstOperand, reach: setsVariables, hint: overwritesVariables},
	{names: "direnv", commands: "exec", syntax: inOrder, wraps: secondOperand, reach: setsVariables, hint: overwritesVariables},
	{names: "op doppler dotenvx infisical aws-vault mise", commands: "run, exec, x", wraps: afterDashes, reach: setsVariables,
		hint: overwritesVariables},
	{names: "sudo doas", wraps: afterAssignments, reach: anotherUser, hint: stdinToUser,
		syntax: syntax{valued: "CDghpRrTtUu", flags: "background login non-interactive preserve-env set-home shell stdin", inOrder: true}},
	{names: "runuser", syntax: syntax{valued: "cugG", inOrder: true}, wraps: afterDashes, reach: anotherUser, hint: stdinToUser},
	{names: "chroot gosu su-exec", syntax: inOrder, wraps: secondOperand, reach: anotherUser, hint: stdinToUser},
	{names: "ssh", syntax: syntax{valued: "BbcDEeFIiJLlmOoPpQRSWw"}, wraps: afterHost, reach: remote,
		hint: onStdin + "ssh HOST" + readsStdin},
	{names: "lxc incus", commands: "exec", wraps: afterDashes, reach: remote,
		hint: onStdin + "PROGRAM exec INSTANCE -- sh -c" + readsStdin},
	{names: "xargs gxargs", wraps: firstOperand, builds: anyWords, later: laterOfXargs, plan: planXargs, hint: useLoop,
		syntax: syntax{valued: "adEIJLnPRSs", attached: "eil", flags: xargsFlags, inOrder: true}},
	{names: "parallel", wraps: firstOperand, builds: anyWords, plan: planParallel, hint: useLoop,
		syntax: syntax{valued: "aCdEIjLnNPSs", flags: parallelFlags, inOrder: true}},
	{names: "find gfind", later: laterOfFind, plan: planFind, hint: "find can take a secret in the command after -exec"},

	// HTTP.
	{names: "curl", syntax: syntax{valued: "AbcCdDeEFhHKmoPQrtTuUwxXyYz", flags: curlFlags, takes: curlOptions}, plan: planCurl,
		urls: curlURLs, reads: "--variable", hint: "curl can take a secret in a header, --user, a cookie, the data or the URL"},
	{names: "wget", syntax: syntax{valued: "aABDeiIlnoOPQRtTUwX", flags: wgetFlags, takes: wgetSettings}, plan: planWget,
		urls: operandURLs, hint: "wget can take a secret in --header, --user, --password, --post-data, --body-data or the URL"},
	{names: "http https", syntax: syntax{valued: "aAopPs", flags: httpieFlags, takes: "--auth"}, plan: planHTTPie,
		hint: `HTTPie can take a secret in --auth or a request item, but not in the URL. For a query, write "name==$REF"`},

	// Databases.
	{names: "psql", syntax: syntax{valued: "cdfFhLoPpRTUv", flags: postgresFlags, takes: "--command"}, plan: planPsql,
		data: `(?i)\bcopy\b.* to stdout|--csv`, hint: "psql can take a secret in its connection URL or string, -c, -v, or SQL on stdin"},
	{names: "pg_dump", syntax: syntax{valued: "deEfFhjnNpStTUZ", flags: postgresFlags}, plan: planPostgres,
		data: always, notData: `(^| )(-f|--file)` + outputFile, hint: inLibpq},
	{names: "pg_dumpall", syntax: syntax{valued: "dEfhlpSU", flags: postgresFlags}, plan: planPostgres,
		data: always, notData: `(^| )(-f|--file)` + outputFile, hint: inLibpq},
	{names: "pg_restore", syntax: syntax{valued: "dfFhIjLnNpPStTU", flags: postgresFlags}, plan: planPostgres,
		data: `(^| )(-f ?|--file[= ])-( |$)`, hint: inLibpq},
	{names: "pg_basebackup", syntax: syntax{valued: "cdDFhilprsStTUXZ", flags: postgresFlags}, plan: planPostgres,
		data: `(^| )(-D ?|--pgdata[= ])-( |$)`, hint: inLibpq},
	{names: "pg_isready", syntax: syntax{valued: "dhptU", flags: postgresFlags}, plan: planPostgres, hint: inLibpq},
	{names: "pgbench", syntax: syntax{valued: "bcDfFhIjLMpPRstTU", flags: postgresFlags}, plan: planPostgres, hint: inLibpq},
	{names: "createdb dropdb", syntax: syntax{valued: "DEhlOpSTU", flags: postgresFlags}, plan: planPostgres, hint: inLibpq},
	{names: "vacuumdb reindexdb clusterdb", syntax: syntax{valued: "dhijnNpPStU", flags: postgresFlags},
		plan: planPostgres, hint: inLibpq},
	{names: "mysql mariadb", syntax: syntax{valued: "DehPSu", attached: "p", flags: "password", takes: "--execute"}, plan: planMySQL,
		hint: inMySQL + ", in -e, or in SQL on stdin"},
	{names: "mysqldump mariadb-dump", syntax: syntax{valued: "hPrSTuw", attached: "p", flags: "password"}, plan: planMySQL,
		data: always, notData: `(^| )(-r|--result-file)` + outputFile, hint: inMySQL},
	{names: "mysqladmin mariadb-admin mysqlcheck mariadb-check mysqlimport mariadb-import mysqlshow mariadb-show",
		syntax: syntax{valued: "hPSu", attached: "p", flags: "password"}, plan: planMySQL, hint: inMySQL},
	{names: "redis-cli valkey-cli", syntax: syntax{valued: "adDhinprstuX", flags: redisFlags, inOrder: true},
		plan: planRedis, moves: []move{{At: "-a --pass", Env: "REDISCLI_AUTH"}}, data: `--rdb -( |$)`,
		hint: places + "It can also take one as the password in -u, or as a command's last argument."},
	{names: "mongosh", syntax: syntax{valued: "fpu", flags: "json norc quiet shell tls verbose"}, plan: planMongosh, code: "--eval",
		hint: "mongosh can take a secret in its URL, with all settings for the connection in that URL.\n" +
			`A script can read process.env.NAME:  NAME="$REF" mongosh …`},
	{names: "mongodump mongoexport", data: always, notData: `(^| )(-o|--out|--archive)` + outputFile},
	{names: "mongodump mongoexport mongorestore mongoimport mongofiles mongostat mongotop", plan: planMongoTool,
		syntax: syntax{valued: "cdfhjopqu", flags: "archive drop gzip jsonArray oplog pretty quiet ssl", takes: "--password"},
		hint:   "PROGRAM can take a secret in its URL or in --password, unless there is a --config"},
	{names: "sqlite3", data: `\.dump|\.backup`, hint: `sqlite3 reads SQL on stdin:  sqlite3 FILE <<<"… '$REF' …"`},

	// Code and packages.
	{names: "git", syntax: syntax{valued: "cC", flags: gitFlags, inOrder: true}, plan: planGit, urls: gitURLs,
		hint: "git can take a secret in -c http.extraHeader=…, or before the @ of a URL to clone, fetch, pull, push or ls-remote.\n" +
			"It has no way to take a remote's URL but as an argument: add the remote without the secret."},
	{names: "git", commands: "grep", syntax: syntax{valued: "ABCfm", flags: grepFlags + " cached untracked name-only", script: "-e -f"},
		plan: planMoves, moves: patternInFile, hint: "git grep can take a secret as its pattern"},
	{names: "git", commands: "log", hint: onlyAsArgument + `Search its output:  git log -p | grep -F "$REF"`},
	{names: "git", commands: "config", hint: onlyAsArgument + `Give it to each command:  git -c http.extraHeader="Authorization: Bearer $REF" …`},
	{names: "git", commands: "archive, bundle create, fast-export", data: always, notData: toOutput},
	{names: "git", commands: "commit, tag, notes", message: true, hint: inMessage},
	{names: "gh glab", commands: "issue, pr, mr, release, gist", message: true, hint: inMessage},
	{names: "mail mailx", message: true, hint: inMessage},
	{names: "gh", syntax: syntax{valued: "aefFHopqrRtX"}, hint: places + `gh reads its own token from a variable:  GH_TOKEN="$REF" gh …`},
	{names: "gh", commands: "secret set, variable set", moves: []move{{At: "-b --body", Stdin: true, Unless: endsInLineBreak}}},
	{names: "gh", commands: "api, workflow run", moves: []move{{At: "-f --raw-field", Form: keyValue, Args: "-F {key}=@{file}"},
		{At: "-F --field", Form: keyValue, Args: "-F {key}=@{file}", Unless: `^(@|(true|false|null|-?\d+)$)|\{(owner|repo|branch)\}`}}},
	{names: "make gmake", syntax: syntax{valued: "CEfIoW", flags: makeFlags}, plan: planMake,
		hint: `With a makefile, make takes a secret as a variable:  make TARGET NAME="$REF"`},
	{names: "npm", moves: []move{{At: "--//* --_auth --_authToken --_password --registry --otp", Args: "{option}=${{var}}"}},
		hint: `A script of the package can read a variable:  NAME="$REF" npm …`},
	{names: "npm pnpm yarn", commands: "config set, set", hint: onlyAsArgument +
		"Store a variable's name in its place:  PROGRAM config set KEY '${NAME}'\n" +
		`and give the secret to each command:  NAME="$REF" PROGRAM …`},
	{names: "pip", syntax: syntax{flags: pipFlags}, hint: `pip reads a proxy from a variable:  https_proxy="$REF" pip …`},
	{names: "pip", commands: "install, download, wheel, index, list", syntax: pipSyntax, plan: planPip, hint: beforeAt},
	{names: "uv", commands: "pip install, pip sync, sync", syntax: pipSyntax, plan: planUV, hint: beforeAt},
	{names: "uv", commands: "publish", moves: []move{{At: "-t --token", Env: "UV_PUBLISH_TOKEN"},
		{At: "-p --password", Env: "UV_PUBLISH_PASSWORD"}}},
	{names: "twine", syntax: syntax{valued: "cir"}, moves: []move{{At: "-p --password", Env: "TWINE_PASSWORD"},
		{At: "-u --username", Env: "TWINE_USERNAME"}, {At: "--repository-url", Env: "TWINE_REPOSITORY_URL"}}},
	{names: "cargo", syntax: syntax{valued: "CFjpZ", flags: "frozen locked offline quiet verbose", takes: "--token"}, plan: planCargo,
		hint: "cargo can take a secret in --token, with --registry NAME or --registry crates-io"},
	{names: "cargo", commands: "login", moves: []move{{At: anyOperand, Stdin: true, Unless: lineBreak}}},

	// Containers and clouds.
	{names: dockers, syntax: syntax{valued: "cfHlp", flags: "all-resources compatibility debug dry-run tls tlsverify"}},
	{names: dockers, commands: "run, create, exec, container run, container create, container exec, compose run, compose exec",
		syntax: syntax{valued: "achlmpuvw", flags: dockerRunFlags, inOrder: true}, wraps: secondOperand, reach: remote, reads: "-e --env",
		moves: []move{{At: "-e --env", Form: keyValue, Args: "-e {key}", Env: "{key}"}},
		hint:  places + `A variable that would steer PROGRAM itself can go in a file:  --env-file <(printf 'NAME=%s\n' "$REF")`},
	{names: dockers, commands: "build, image build, builder build, buildx build, compose build", syntax: syntax{valued: "cfmot"},
		reads: "--build-arg", moves: []move{{At: "--build-arg", Form: keyValue, Args: "--build-arg {key}", Env: "{key}"}},
		hint: places + `A build secret stays out of the image's history:  NAME="$REF" PROGRAM build --secret id=ID,env=NAME …`},
	{names: dockers + " nerdctl buildah skopeo oras", commands: "login", syntax: syntax{valued: "u"}, moves: passwordOnStdin},
	// On macOS nerdctl runs in a virtual machine, which its variables do not reach.
	{names: "nerdctl podman-compose", commands: "run, exec", syntax: syntax{valued: "acehlmpuvw", flags: dockerRunFlags, inOrder: true},
		wraps: secondOperand, reach: remote, hint: onStdin + "PROGRAM exec -i CONTAINER sh -c" + readsStdin},
	{names: dockers, commands: "save, export, image save, container export, compose config", data: always, notData: toOutput},
	{names: dockers, commands: "cp", data: ` -$`},
	{names: "kubectl oc", syntax: syntax{valued: "cflnosv", flags: kubectlFlags, takes: "--token " + registryOptions}, plan: planKubectl,
		data: `(^| )(-o|--output)[= ]?(yaml|json)( |$)|^kustomize|config view`,
		hint: "PROGRAM can take a secret in --token, create secret, create configmap, patch -p and set env"},
	{names: "kubectl oc", commands: "create secret docker-registry, create secret, create configmap, create cm",
		moves: []move{{At: "--from-literal", Form: keyValue, Args: "--from-file={key}={file}"}}},
	{names: "kubectl oc", commands: "patch", moves: []move{{At: "-p --patch", Args: "--patch-file={file}"}}},
	{names: "kubectl", commands: "set env", moves: []move{
		{At: "-e --env operand", Form: keyValue, Args: "--env=-", Stdin: true, Text: "{key}={value}\n", Unless: `#|^\s|\s$`}}},
	{names: "kubectl oc", commands: "config, login", plan: planMoves, hint: onlyAsArgument + `Give --token "$REF" to each command.`},
	{names: "kubectl oc", commands: "exec, run, debug", wraps: afterDashes, reach: remote,
		hint: onStdin + "PROGRAM exec -i POD -- sh -c" + readsStdin},
	{names: "helm", syntax: syntax{valued: "fnou"}, plan: planHelm, moves: []move{
		{At: "--set", Form: keyValue, Args: "--set-file {key}={file}", Unless: `[,\\]|^\{|^(?i:true|false|null|0|-?[1-9]\d{0,18})$`},
		{At: "--set-string", Form: keyValue, Args: "--set-file {key}={file}", Unless: `[,\\]|^\{`},
		{At: "--set-literal", Form: keyValue, Args: "--set-file {key}={file}"},
		{At: "--kube-token", Env: "HELM_KUBETOKEN"}},
		hint: places + "--set-literal takes any value as text. For a repository's password, use helm repo add or helm registry login."},
	{names: "helm", commands: "registry login, repo add", moves: passwordOnStdin},
	{names: "helm kustomize", commands: "template, get values, get manifest, build", data: always},
	{names: "terraform tofu", syntax: syntax{oneDash: true}, data: `(^| )(state pull|(output|show) .*-(json|raw))`, moves: []move{
		// TF_VAR_NAME would lose to terraform.tfvars. A file keeps the option's place in the order.
		{At: "-var", Form: keyValue, Args: "-var-file={file}", Text: "{key} = {hcl}\n"},
		{At: "-backend-config", Form: keyValue, Args: "-backend-config={file}", Text: "{key} = {hcl}\n"}}},
	{names: "terragrunt", data: `(^| )state pull`, hint: `a variable reaches Terraform:  TF_VAR_name="$REF" terragrunt …`},
	{names: "vault bao", syntax: syntax{oneDash: true, flags: "f force non-interactive tls-skip-verify token-only"},
		hint: places + `PROGRAM reads its own token from a variable:  VAULT_TOKEN="$REF" PROGRAM …` + "\n" +
			`To unseal:  PROGRAM write sys/unseal key="$REF"`},
	{names: "vault bao", commands: "login, write, kv put, kv patch",
		moves: []move{{At: anyOperand, Form: keyValue, Args: "{key}=@{file}", Unless: `^\\?@`}}},
	{names: "vault bao", commands: "login", moves: []move{{At: anyOperand, Args: "token=@{file}"}}},
	{names: "aws", syntax: syntax{flags: "debug"}, data: `s3 cp .* -( |$)|create-key-pair|create-access-key`,
		moves: []move{{At: awsOptions, Args: "{option} file://{file}", Unless: `\r|^fileb?://`}},
		hint: "aws can take a secret in --value, --secret-string, --password and the like, or in any field of --cli-input-json.\n" +
			`It reads its own key from a variable:  AWS_SECRET_ACCESS_KEY="$REF" aws …`},
	{names: "aws", commands: "configure set", hint: onlyAsArgument + `Give the key to each command:  AWS_SECRET_ACCESS_KEY="$REF" aws …`},
	{names: "az", moves: []move{{At: "-* operand", Args: "{option} @{file}", Unless: `^([^=]*=)?@|[\r\n]$`}},
		hint: "az can take a secret in any argument"},
	{names: "gcloud", syntax: syntax{flags: "async quiet"}, hint: "gcloud can take a secret in any --option", moves: []move{
		// Its log on disk would list the option with its value.
		{At: "--*", Args: "--flags-file={file}", Text: "{option}: {json}\n", Env: "CLOUDSDK_CORE_DISABLE_FILE_LOGGING=true"}}},
	{names: "fly flyctl", syntax: syntax{valued: "ac", flags: "debug detach stage verbose"},
		moves: []move{{At: "-t --access-token", Env: "FLY_ACCESS_TOKEN"}}},
	{names: "fly flyctl", commands: "secrets set", plan: planFlySecrets,
		moves: []move{{At: anyOperand, Form: keyValue, Args: "{key}=-", Stdin: true, Unless: `^\s|\s$`}},
		hint:  places + "Set a value with spaces or quotes by itself, with --stage. PROGRAM drops the space at its ends."},

	// Keys and archives.
	{names: "openssl", syntax: syntax{oneDash: true}, data: `^(gen|rand|req|x509|pk|rsa|ec|dsa|dh|enc|aes|base64|cms|smime)`,
		notData: ` -out` + outputFile, moves: []move{
			{At: "-pass -passin -passout -password", Form: "pass:{value}", Args: "{option} env:{var}"},
			{At: "-k", Args: "-pass env:{var}"}},
		hint: "openssl can take a secret after pass:, and in enc -k. It takes a raw key (-K, -macopt) only as an argument."},
	{names: "openssl", commands: "passwd", syntax: syntax{oneDash: true, flags: "1 5 6 aixmd5 apr1 quiet"},
		moves: []move{{At: anyOperand, Args: "-stdin", Stdin: true, Text: "{value}\n", Unless: lineBreak}}},
	{names: "openssl", commands: "dgst, mac, sha1, sha256, sha512", hint: onlyAsArgument + "For an HMAC-SHA-256 of stdin:\n" +
		`KEY="$REF" perl -MDigest::SHA=hmac_sha256_hex -0777ne 'print hmac_sha256_hex($_, $ENV{KEY}), "\n"'`},
	{names: "gpg", data: `(^| )(--export|--(en|de)crypt|--armor|--dearmor|--symmetric|-[a-z]*[acde]( |$))`, notData: toOutput,
		moves: []move{{At: "--passphrase", Args: "--passphrase-file {file}", Unless: lineBreak}}},
	{names: "keytool jarsigner", syntax: syntax{oneDash: true},
		moves: []move{{At: "-storepass -keypass -srcstorepass -srckeypass -deststorepass -destkeypass", Args: "{option}:env {var}"}}},
	{names: "ssh-keygen", data: `(^| )-[eiy]`, hint: onlyAsArgument + "Without -N and -P, it asks for the passphrase."},
	{names: "zip unzip", syntax: syntax{valued: "P", takes: "--password"}, plan: planZip, data: `(^| )(-|-p)( |$)`,
		hint: `PROGRAM can take a secret in -P, unless it has a " or a \`},
	{names: "7z 7za 7zz", hint: onlyAsArgument + "With -p alone, it asks for the password."},
	{names: "restic", data: `(^| )dump `, moves: []move{{At: "-r --repo", Env: "RESTIC_REPOSITORY"}},
		hint: places + `It reads the password from a variable:  RESTIC_PASSWORD="$REF" restic …`},
	{names: "rsync", hint: `rsync reads a daemon's password from a variable:  RSYNC_PASSWORD="$REF" rsync …`},
	{names: "htpasswd", hint: `with -i in the place of -b, it reads stdin:  printf %s "$REF" | htpasswd -i FILE USER`},
	{names: "tar gtar bsdtar", data: `^[a-zA-Z]*[cO]|(^| )(-[a-zA-Z]*[cO]|--create|--to-stdout)`,
		notData: `(^[a-zA-Z]*(c[a-zA-Z]*f|f[a-zA-Z]*c)[a-zA-Z]*|(^| )(-[a-zA-Z]*c[a-zA-Z]*f|(-[a-zA-Z]*c[a-zA-Z]*|--create) (.* )?(-[a-zA-Z]*f|--file)))` +
			outputFile},
	{names: "zcat bzcat xzcat zstdcat lz4 cpio pwgen", data: always},
	// With a file's name and no -c, these replace the file.
	{names: "gzip gunzip pigz bzip2 bunzip2 xz unxz zstd unzstd", data: `(^| )(-\w*c\w*|--(to-)?stdout)( |$)|^(-\S* ?)*$`},
	{names: "age age-keygen", data: always, notData: toOutput},
	{names: "sops", data: always, notData: `(^| )(exec-env|exec-file|-i|--in-place)( |$)|--output` + outputFile},
	{names: "gomplate", data: always, notData: `(^| )-- |(^| )(-o|--out|--output-dir)` + outputFile},
	{names: "wg pulumi", commands: "genkey, genpsk, pubkey, stack export", data: always},

	// Programs that would take a stand-in for the value, and succeed.
	{names: "openssl gpg age zip 7z 7za 7zz htpasswd chpasswd mkpasswd ssh-keygen keytool", needsValue: true},
	{names: "md5 md5sum shasum sha1sum sha256sum sha384sum sha512sum b2sum", needsValue: true},
	{names: "gh glab", commands: "secret set, variable set", needsValue: true},
	{names: "kubectl oc", commands: "create secret, create configmap, create cm, set env, patch, apply", needsValue: true},
	{names: "helm", commands: "install, upgrade, template", needsValue: true},
	{names: "vault bao", commands: "write, kv put, kv patch", needsValue: true},
	{names: "aws", commands: "secretsmanager, ssm put-parameter", needsValue: true},
	{names: "gcloud az", commands: "secrets create, secrets versions add, keyvault secret set", needsValue: true},
	{names: "fly flyctl doppler supabase", commands: "secrets set, secrets import", needsValue: true},
	{names: "heroku netlify vercel wrangler pulumi", commands: "config:set, env:set, env add, secret put, config set", needsValue: true},
	{names: "docker podman", commands: "secret create, build, image build, buildx build", needsValue: true},

	// Text and inline code.
	{names: "grep egrep fgrep ggrep", syntax: syntax{valued: "ABCDdfm", flags: grepFlags, script: "-e --regexp -f --file"},
		moves: patternInFile, hint: "PROGRAM can take a secret as its pattern"},
	{names: "rg", syntax: syntax{valued: "ABCdEfgjMmrtT", flags: rgFlags, script: "-e --regexp -f --file --files"},
		moves: patternInFile, hint: "rg can take a secret as its pattern"},
	{names: "sed gsed", syntax: syntax{valued: "fl", attached: "i", flags: sedFlags, script: "-e --expression -f --file"},
		moves: []move{{At: "-e --expression", Args: "-f {file}", Text: "{value}\n"}}, alters: inSed,
		hint: "sed can take a secret in its script.\n" + resolveInstead},
	{names: "awk gawk mawk nawk", plan: planAwk, code: "-e --source", alters: inAwk,
		syntax: syntax{valued: "EFfilW", flags: "csv posix re-interval sandbox traditional",
			script: "-e --source -f --file -E --exec", inOrder: true},
		moves: []move{{At: "-e --source", Args: "-f {file}"},
			{At: "-v --assign", Form: keyValue, Args: "-f {file}", Text: "BEGIN { {key} = {quoted} }\n", Unless: `\\`}},
		hint: `PROGRAM can take a secret in its program or -v. ENVIRON["NAME"] gives any value unchanged:  NAME="$REF" PROGRAM …` +
			"\nsub and gsub would still change an & in it. " + resolveInstead},
	{names: "jq gojq", code: "--filter", alters: inString,
		syntax: syntax{valued: "fL", flags: jqFlags, pairs: jqPairs, script: "--filter -f --from-file"},
		moves:  []move{{At: "--arg", Args: "--rawfile {key} {file}"}, {At: "--filter", Args: "-f {file}"}},
		hint:   `PROGRAM can take a secret in its filter or --arg. For JSON:  --arg name "$REF" '$name | fromjson'`},
	{names: "yq", code: "--expression", syntax: syntax{valued: "Iop", flags: jqFlags + " inplace", pairs: jqPairs, script: "--expression --from-file"},
		moves: []move{{At: "--arg", Args: "--rawfile {key} {file}"}, {At: "--expression", Args: "--from-file {file}"}},
		hint:  "yq can take a secret in its expression", alters: inString},
	{names: "yq", commands: "e, eval, ea, eval-all"},
	{names: "echo printf", hint: `the shell's own PROGRAM starts no process:  pentect exec 'PROGRAM … "$REF"'`},
	{names: "printenv", reads: anyOperand},
	{names: "envsubst", code: anyOperand, data: always},
	{names: "python pypy", syntax: syntax{valued: "WX", final: "-c", inOrder: true}, wraps: pythonModule, code: "-c", hint: inCode,
		moves: []move{{At: "-c", Args: "-c exec(__import__('os').environ.pop('{var}'))"}}, alters: inPython},
	{names: "node nodejs", syntax: syntax{valued: "Cr", inOrder: true}, code: "-e -p -pe --eval --print", hint: inCode,
		moves: []move{{At: "-e -p -pe --eval --print", Args: "{option} eval(process.env.{var})"}}, alters: inJavaScript},
	{names: "perl", syntax: syntax{valued: "eEI", attached: "CdDFimMx", inOrder: true}, plan: planScript, code: "-e -E", hint: inCode,
		alters: inPerl},
	{names: "ruby", syntax: syntax{valued: "CeEIr", attached: "FiKWx", inOrder: true}, plan: planScript, code: "-e", hint: inCode,
		alters: inRuby},
	{names: "php", syntax: syntax{valued: "cdf", inOrder: true}, code: "-r", hint: inCode,
		moves: []move{{At: "-r", Args: "-r eval(getenv('{var}'));"}}, alters: inPHP},
	{names: "bun tsx ts-node", syntax: syntax{valued: "ep", inOrder: true}, code: "-e -p --eval --print"},
	{names: "lua luajit Rscript R julia elixir osascript", syntax: syntax{valued: "e", inOrder: true}, code: "-e"},
	{names: "zsh ksh fish", syntax: syntax{valued: "co", final: "-c", inOrder: true}, code: "-c"},
	{names: "pwsh powershell", syntax: syntax{oneDash: true, inOrder: true}, code: "-c -Command -command"},
	{names: "deno", commands: "eval", code: anyOperand},
}

// What several rows have in common.
var (
	inOrder         = syntax{inOrder: true}
	pipSyntax       = syntax{valued: "cCdptw", flags: pipFlags, takes: pipURLs}
	passwordOnStdin = []move{{At: "-p --password", Args: "--password-stdin", Stdin: true, Unless: endsInLineBreak}}
	patternInFile   = []move{{At: "-e --regexp", Args: "-f {file}", Text: "{value}\n"}}
)

const (
	keyValue = "{key}={value}"
	toOutput = `(^| )(-o|--output)` + outputFile
	dockers  = "docker podman docker-compose"

	onlyAsArgument      = "PROGRAM has no way to take this but as an argument.\n"
	onStdin             = `send it on stdin:  printf %s "$REF" | `
	readsStdin          = ` 'NAME=$(cat); export NAME; …'`
	stdinToUser         = onStdin + "PROGRAM … sh -c" + readsStdin
	overwritesVariables = "PROGRAM may overwrite the variable that would carry it: run the command without PROGRAM"
	useLoop             = "PROGRAM makes arguments of its input. A loop starts each command through Pentect:\n" +
		"while IFS= read -r item; do …; done"
	beforeAt = "PROGRAM can take a secret before the @ of an index's or a package's URL"
	inCode   = `PROGRAM can take a secret in inline code. Code that reads a variable gets any value unchanged:  NAME="$REF" PROGRAM …`

	resolveInstead = "To put any value into a file, write the text '${PENTECT_NAME}' there and run:  pentect resolve --template FILE -o FILE"

	inLibpq = `PROGRAM can take a secret in its connection URL or string, or as a variable:  PGPASSWORD="$REF" PROGRAM …`
	inMySQL = "PROGRAM can take a secret in -pVALUE (with no space), --password=, --user or --host"
)

// The longer lists of options.
const (
	// awsOptions each take one value. In a list of several, file:// would be taken as it is.
	awsOptions = `--secret-string --secret-binary --value --password --old-password --new-password --master-user-password
		--auth-token --access-token --refresh-token --web-identity-token --token-code --client-secret --private-key --plaintext
		--environment --auth-parameters --cli-input-json --cli-input-yaml --item --message --message-body --payload`
	dockerRunFlags = `build detach disable-content-trust help init interactive oom-kill-disable privileged publish-all quiet
		quiet-pull read-only remove-orphans rm service-ports sig-proxy tty use-aliases use-api-socket`
	grepFlags = `basic-regexp binary byte-offset color colour count dereference-recursive extended-regexp files-with-matches
		files-without-match fixed-strings ignore-case initial-tab invert-match line-buffered line-number line-regexp null null-data
		only-matching perl-regexp quiet recursive silent text with-filename word-regexp`
	jqPairs = "--arg --argjson --rawfile --slurpfile"
	jqFlags = `args ascii-output color-output compact-output exit-status join-output jsonargs monochrome-output null-input raw-input
		raw-output raw-output0 seq slurp sort-keys stream tab unbuffered`
	kubectlFlags  = "all all-namespaces append-hash dry-run insecure-skip-tls-verify local overwrite rm save-config stdin tty"
	makeFlags     = "always-make dry-run environment-overrides ignore-errors jobs just-print keep-going quiet silent trace"
	parallelFlags = "bar dry-run eta keep-order line-buffer null pipe pipepart progress quote tag ungroup verbose will-cite xargs"
	rgFlags       = `binary block-buffered byte-offset case-sensitive column count count-matches crlf files files-with-matches
		files-without-match fixed-strings follow glob-case-insensitive heading hidden ignore-case include-zero invert-match json
		line-buffered line-number line-regexp mmap multiline multiline-dotall null null-data one-file-system only-matching passthru
		pcre2 pretty quiet search-zip smart-case stats text trim unrestricted vimgrep with-filename word-regexp`
	sedFlags   = "debug follow-symlinks in-place null-data posix quiet regexp-extended sandbox separate silent unbuffered"
	xargsFlags = "eof exit interactive max-lines null open-tty replace show-limits verbose"
)
