package detect

import "bytes"

// A secretFlag takes a secret, though its name does not say so. It counts after one of the words of a command.
type secretFlag struct {
	flag     string
	commands wordList
	joined   bool // only a value that follows without a blank counts
}

var secretFlags = [...]secretFlag{
	{"-p", ` mysql mysqldump mysqladmin mysqlimport mysqlsh mysqlpump mysqlcheck mysqlbinlog mysqlshow
 mariadb mariadb-dump mariadb-admin 7z 7za rar unrar `, true},
	{"-p", ` sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rabbitmqadmin
 unlock-keychain create-keychain twine useradd usermod psexec beeline couchbase-cli rdesktop evil-winrm altool
 mongostat mongotop mongofiles mydumper myloader racadm hydra nxc crackmapexec pihole `, false},
	{"-P", ` sqlcmd bcp isql osql tsql sqsh ssh-keygen zip unzip ipmitool security p4 `, false},
	{"-P", " mosquitto_pub mosquitto_sub ", false}, //nolint:misspell // The broker is spelled so.
	{"-N", " ssh-keygen ", false},
	{"-k", " enc nuget choco set-key-partition-list ", false},
	{"-K", " enc ", false},
	{"-a", " redis-cli valkey-cli redis-benchmark keydb-cli ", false},
	{"-w", " ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ", false},
	{"-w", " add-generic-password add-internet-password ", false},
	{"-s", " ldappasswd slappasswd ", false},
	{"-c", " snmpwalk snmpget snmpset snmpbulkwalk ", false},
	{"-A", " snmpwalk snmpget snmpset snmpbulkwalk ", false},
	{"-X", " snmpwalk snmpget snmpset snmpbulkwalk ", false},
	{"-t", " codecov coveralls influx doctl ", false},
	{"-b", " secret ", false},
	{"--body", " secret ", false},
	{"--value", " keyvault put-parameter ", false},
	{"/p:", " xfreerdp wfreerdp ", true},
	{"/p ", " signtool certutil schtasks tasklist ", true},
	{"/rp ", " schtasks ", true},
	{"/d ", " defaultpassword ", true},
}

// secretLeads are followed by a secret at once.
var secretLeads = [...]string{
	"::add-mask::", "snmp-server community ", "rocommunity ", "rwcommunity ", "enable secret 0 ", "isakmp key ",
	"-passin pass:", "-passout pass:", "-pass pass:", "-password pass:", "sonar.login=", "SONAR_LOGIN=", "> AUTH ",
	"pw --plaintext ", "password --plaintext ", "PASS oauth:", ";P:",
}

// secretOperands are the commands that take a secret by position, and how many operands come before it.
var secretOperands = [...]struct {
	command string
	before  int
}{
	{"vault login ", 0}, {"db login ", 0}, {"go login ", 0}, {"snyk auth ", 0}, {"operator unseal ", 0},
	{"bw unlock ", 0}, {"nuget setapikey ", 0}, {"-SecureString ", 0}, {"encrypt_string ", 0}, {"ssl passwd ", 0},
	{"mkpasswd ", 0}, {"rclone obscure ", 0}, {"oathtool ", 0},
	{"net user ", 1}, {"net use ", 1}, {"ctl add_user ", 1}, {"ctl change_password ", 1}, {"cf auth ", 1},
	{"wpa_passphrase ", 1}, {"htpasswd ", 1}, {" github-oauth.", 1},
	{" http-basic.", 2}, {"o_passwd -b ", 2}, {"airportnetwork ", 2}, {"mc alias set ", 3}, {"host add ", 3},
}

func addCommands(a *anchors) {
	for _, row := range secretFlags {
		a.addText(" "+row.flag, row.find)
		if row.flag == "-p" || row.flag == "-P" || row.flag == "-a" { // as a container's health check has them
			a.addText(`"`+row.flag, row.find)
		}
	}
	for _, lead := range secretLeads {
		a.addText(lead, func(p *probe, _, end int) { findShellWord(p, field{}, end, "SECRET") })
	}
	for _, row := range secretOperands {
		a.addText(row.command, func(p *probe, _, end int) { findOperand(p, end, row.before) })
	}
	for _, flag := range [...]string{" -u", " -U", " -a ", " -A ", "-user"} {
		a.addText(flag, findUserAndPassword)
	}
	a.addText(" -p ", findAfterUser)
	a.addText(" -b ", func(p *probe, start, end int) {
		if inCommand(p, start, " curl ") {
			findCookies(p, p.closingQuote(end))
		}
	})
	for _, command := range [...]string{"sqlplus ", "sqlldr ", "expdp ", "impdp ", "rman target ", "CONNECT ", "userid="} {
		a.addText(command, func(p *probe, _, end int) { findOracleLogin(p, end) })
	}
	a.addText(" on >", func(p *probe, start, end int) { // Redis's ACL SETUSER app on >SECRET
		if inCommand(p, start, " user setuser ") {
			findShellWord(p, field{}, end, "SECRET")
		}
	})
	a.addText("--from-literal", findSecretLiteral)
	a.add(shape{is(':'), is('$'), oneOf("12567ay")}, findPasswordHash)
	a.addWords("identified", findIdentifiedBy)
	for _, statement := range [...]string{
		"tacacs", "radius-server ", "snmp-server ", "createUser ", "ospf ", "key-string ", " privilege ", "ntp auth",
	} {
		a.addText(statement, findInDeviceSetting)
	}
}

// find handles the flag that ends at end, on a command line or in a list of arguments: ["redis-cli", "-a", "…"].
func (s secretFlag) find(p *probe, start, end int) {
	value := p.run(end, oneOf(" ="), 1)
	if p.at(start) == '"' && p.has(end, `",`) {
		value = p.pad(end + len(`",`))
	}
	apart := value > end
	canJoin := s.joined || among(p.at(start+2), "pP") && !p.knownWordAt(start+2)
	if (apart && !s.joined || !apart && canJoin) && inCommand(p, start, s.commands) && !publishesPort(p, start, value) {
		findShellWord(p, field{}, value, "PASSWORD")
	}
}

// publishesPort reports whether a flag and its value are a container's, as in docker run --name mongo -p 27017:27017.
func publishesPort(p *probe, flag, value int) bool {
	if !inCommand(p, flag, " --name ") {
		return false
	}
	q, _ := shellWordAt(p, value)
	ports, _, _ := bytes.Cut(p.slice(q.start, q.end), []byte("/"))
	return some(ports, is(':')) && all(ports, oneOf("0123456789.:-"))
}

// findSecretLiteral handles kubectl create secret's --from-literal=NAME=VALUE, whatever the name.
func findSecretLiteral(p *probe, start, end int) {
	equals := p.run(p.closingQuote(p.run(end, oneOf(" ="), 1)), isDotted, maxName)
	if p.at(equals) != '=' || !inCommand(p, start, " secret ") {
		return
	}
	if q, _ := shellWordAt(p, equals+1); isUnmistakable(p.slice(q.start, q.end), password) {
		p.report(q.start, q.end, "SECRET")
	}
}

// findInDeviceSetting handles a line of a router's or an SNMP agent's configuration, in which a secret follows a
// keyword and maybe a number: radius-server host 10.0.0.2 key 7 SECRET.
func findInDeviceSetting(p *probe, i, _ int) {
	const keywords wordList = ` key key-string secret md5 sha sha-256 sha-512 aes des `
	expected := false
	for range 16 {
		p.consider(nowhere)
		i = p.run(i, is(' '), 4)
		if expected {
			p.consider(i)
		}
		word := p.slice(i, p.run(i, func(c byte) bool { return isGraphic(c) && c != '<' }, maxName))
		if len(word) == 0 {
			return
		}
		if isNumber := len(word) <= 3 && all(word, isDigit); !isNumber {
			if expected && !keywords.has(word) {
				findShellWord(p, field{ambiguous: true}, i, "PASSWORD")
			}
			expected = keywords.has(word)
		}
		i += len(word)
	}
}

// inCommand reports whether one of the words comes before i in the same command.
func inCommand(p *probe, i int, words wordList) bool {
	command := p.before(i, 600)
	for end := len(command); end > 0; {
		end = bytes.LastIndexAny(command[:end], "\n|;")
		if end >= 0 && endsCommand(command, end) {
			command = command[end+1:]
			break
		}
	}
	found := false
	for word := range bytes.FieldsFuncSeq(command, func(r rune) bool { return r > 0x7f || !isURLSafe(byte(r)) }) {
		if _, glued, _ := bytes.Cut(word, []byte("-----")); len(glued) > 0 {
			word = glued // after a key that had no final line break
		}
		afterEscape := word[0] == 'n' && words.has(word[1:])
		found = words.has(word) || afterEscape || found && !wordList(" ssh scp run mkdir ").has(word)
	}
	return found
}

func endsCommand(text []byte, k int) bool {
	if text[k] == '\n' {
		return !endsFold(bytes.TrimRight(text[:k], "\r"), `\`)
	}
	return starts(text[k+1:], " ")
}

// shellWordAt reads the argument at i. It is empty if that is a flag.
func shellWordAt(p *probe, i int) (q quotation, quoted bool) {
	f := field{strength: password, unspaced: true}
	q, quoted = quotedAt(p, f, i)
	if quoted {
		return q, true
	}
	p.consider(i)
	if p.at(i) == '-' && !LooksRandom(p.slice(i, p.run(i, isTokenByte, 24))) || p.closingQuote(i) > i {
		return quotation{i, i, i}, false
	}
	stop := unquotedEnd(p, f, i)
	return quotation{i, withoutPunctuation(p, f, i, stop), stop}, false
}

// findShellWord reports the argument at i if it can be a password.
func findShellWord(p *probe, f field, i int, label string) {
	f.strength, f.unspaced = password, true
	if q, quoted := shellWordAt(p, i); f.admits(p.slice(q.start, q.end), quoted) {
		p.report(q.start, q.end, label)
	}
}

// findOperand handles the operands from i on. Flags may take some of them, so three in a row are judged.
func findOperand(p *probe, i, before int) {
	for n := 0; n < 10 && before > -3 && isGraphic(p.at(i)) && !among(p.at(i), "|;&<>#"); n++ {
		end := func() int { return p.run(i, func(c byte) bool { return isGraphic(c) && c != '<' }, maxValue) }
		if p.at(i) != '-' && p.at(i) != '/' {
			before--
			if before < 0 {
				findShellWord(p, field{ambiguous: !isQuote(p.at(i))}, i, "PASSWORD")
			}
		}
		p.consider(nowhere)
		i = p.run(end(), is(' '), 4)
	}
}

// findAfterUser handles -u USER -p PASSWORD for any program, if the value is no port, path or plain word.
func findAfterUser(p *probe, start, end int) {
	if !inCommand(p, start, " -u --user --username ") || inCommand(p, start, " mysql mariadb run compose ") {
		return
	}
	q, _ := shellWordAt(p, end)
	if value := p.slice(q.start, q.end); isWordAndNumber(value) || isUnmistakable(value, password) {
		p.report(q.start, q.end, "PASSWORD")
	}
}

// findUserAndPassword handles the user:password that the flag at [flag, i) takes.
func findUserAndPassword(p *probe, flag, i int) {
	programs := wordList(" curl http https xh etcdctl lftp smbclient rpcclient net ")
	if p.has(flag, " -a") {
		programs = " http https xh "
	} else if p.has(flag, " -A") {
		programs = " ab "
	}
	if p.at(flag) == '-' && !among(p.at(i), " =") || !inCommand(p, flag, programs) {
		return
	}
	q, quoted := shellWordAt(p, p.run(i, oneOf(" ="), 1))
	if !quoted {
		q.end = q.after
	}
	separator := ":"
	if inCommand(p, flag, " lftp ") {
		separator = ","
	} else if inCommand(p, flag, " smbclient rpcclient net ") {
		separator = "%"
	}
	user, secret, found := bytes.Cut(p.slice(q.start, q.end), []byte(separator))
	if found && len(secret) <= 1 && len(user) >= 16 && isGenerated(user) && !isNonSecret(user) {
		p.report(q.start, q.start+len(user), "API_KEY")
	} else if len(user) > 0 && isURLPassword(secret) || isUnmistakable(secret, password) {
		p.report(q.end-len(secret), q.end, "PASSWORD")
	}
}

// findPasswordHash handles the user:$id$… of a shadow or htpasswd file.
func findPasswordHash(p *probe, colon int) {
	const algorithms wordList = ` 1 2a 2b 2y 5 6 7 y apr1 argon2i argon2id `
	p.consider(colon + 1)
	id := p.run(colon+2, isAlnum, len("argon2id"))
	if !isAlnum(p.at(colon-1)) || p.at(id) != '$' || !algorithms.has(p.slice(colon+2, id)) {
		return
	}
	end := p.run(id, func(c byte) bool { return isBase64(c) || among(c, "$.,") }, maxSample)
	if end-id >= 22 && !isFiller(p.slice(id, end)) {
		p.report(colon+1, end, "PASSWORD_HASH")
	}
}

// findIdentifiedBy handles SQL's IDENTIFIED [WITH plugin] BY 'password'.
func findIdentifiedBy(p *probe, start, end int) {
	i := p.pad(end)
	if p.hasFold(i, "with ") {
		i = p.pad(p.run(p.pad(i+len("with ")), isGraphic, maxName))
	}
	if !p.hasFold(i, "by ") {
		return
	}
	i = p.pad(i + len("by "))
	line := p.lineBefore(start, maxIndent)
	isStatement := contains(line, "create user ") || contains(line, "alter user ") || isUpper(p.at(start+1))
	if isStatement || p.at(i) == '\'' && containsFold(line, "user ") {
		findShellWord(p, field{}, i, "SQL_PASSWORD")
	}
}
