package detect

import "bytes"

func (a *anchors) addCommands() {
	a.addShape(shape{is(' '), is('-'), oneOf("pPNawuUbk"), isGraphicOrSpace}, (*Scanner).shortFlag)
	a.addShape(exactly("--us"), (*Scanner).userFlag)
	a.addShape(exactly("-use"), (*Scanner).userFlag)
	a.addWords("htpasswd smbclient", (*Scanner).arguments)
	for _, command := range [...]string{"net user", "vault login", "wandb login", "ctl add_user", "ctl change_password"} {
		a.addText(command, (*Scanner).arguments)
	}
	for _, command := range [...]string{"::add-mask::", "snmp-server community ", "rocommunity ", "rwcommunity ", "enable secret 0 ", " /p:"} {
		a.addText(command, (*Scanner).operand)
	}
	a.addText("sqlplus ", func(s *Scanner, _, end int) { s.slashLogin(end) })
	a.addShape(shape{is(':'), is('$'), oneOf("12567ay")}, (*Scanner).passwordHash)
	a.addWords("identified", (*Scanner).identifiedBy)
	a.addWords("securestring", (*Scanner).secureString)
	a.addWords("auth login credential", (*Scanner).loginCall)
}

func isGraphicOrSpace(c byte) bool { return c >= ' ' }

// secretFlags are the one-letter flags that take a password, by a word of the command before them.
var secretFlags = [...]struct {
	letter   byte
	commands wordList
	joined   bool // the value follows without a blank
}{
	{'p', " mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump 7z 7za unrar ", true},
	{'p', " sshpass login mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rabbitmqadmin unlock-keychain create-keychain twine useradd usermod ", false},
	{'P', " sqlcmd bcp ssh-keygen zip unzip ipmitool mosquitto_pub mosquitto_sub ", false}, //nolint:misspell // The broker is spelled so.
	{'N', " ssh-keygen ", false},
	{'k', " enc ", false},
	{'a', " redis-cli valkey-cli ", false},
	{'w', " ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami add-generic-password ", false},
}

// inCommand reports whether one of the programs is named before i in the same command.
func (s *Scanner) inCommand(i int, programs wordList) bool {
	command := s.before(i, 600)
	for end := len(command); ; {
		k := bytes.LastIndexAny(command[:end], "\n|;")
		if k < 0 {
			break
		}
		if line := bytes.TrimRight(command[:k], "\r"); command[k] == '\n' && !bytes.HasSuffix(line, []byte(`\`)) || command[k] != '\n' && starts(command[k+1:], " ") {
			command = command[k+1:]
			break
		}
		end = k
	}
	found := false
	for word := range bytes.FieldsFuncSeq(command, func(r rune) bool { return r > 0x7f || !isURLSafe(byte(r)) }) {
		if _, glued, _ := bytes.Cut(word, []byte("-----")); len(glued) > 0 {
			word = glued // after a key that had no final line break
		}
		found = programs.has(word) || word[0] == 'n' && programs.has(word[1:]) || found && !wordList(" ssh scp run mkdir ").has(word)
	}
	return found
}

// shortFlag handles mysql -pSECRET, redis-cli -a SECRET, curl -u user:SECRET and their like.
func (s *Scanner) shortFlag(i int) {
	letter, value := s.at(i+2), i+3
	if s.at(value) == ' ' {
		value++
	}
	switch {
	case letter == 'u' || letter == 'U' || letter == 'a' && s.inCommand(i, " http https xh "):
		s.userAndPassword(i, value)
		return
	case letter == 'b' && s.inCommand(i, " curl "):
		s.cookies(s.closingQuote(value))
	}
	for _, flag := range secretFlags {
		if flag.letter == letter && (value == i+3 && letter == 'p' || flag.joined == (value == i+3)) && s.inCommand(i, flag.commands) {
			s.shellWord(value, "PASSWORD")
			return
		}
	}
}

// shellWord reports the password that the argument at i is.
func (s *Scanner) shellWord(i int, label string) {
	f := field{strength: password, tight: true}
	q, quoted := s.quotedAt(f, i)
	if !quoted {
		if s.consider(i); s.at(i) == '-' && !LooksRandom(s.slice(i, s.run(i, isTokenByte, 24))) || s.closingQuote(i) > i {
			return
		}
		q.start, q.end = i, s.trimmed(f, i, s.bareEnd(f, i))
	}
	if f.admits(s.slice(q.start, q.end), quoted) {
		s.report(q.start, q.end, label)
	}
}

// operand handles the text at [start, end) that a secret follows. Only FreeRDP's /p: is a password.
func (s *Scanner) operand(start, end int) {
	if s.at(start) != ' ' || s.inCommand(start, " xfreerdp wfreerdp ") {
		s.shellWord(end, "SECRET")
	}
}

func (s *Scanner) userFlag(i int) {
	if flag := s.run(i, is('-'), 2); s.has(flag, "user") && among(s.at(flag+len("user")), " =") {
		s.userAndPassword(i, flag+len("user "))
	}
}

// userAndPassword handles the user:password at i that the flag at flag takes.
func (s *Scanner) userAndPassword(flag, i int) {
	if !s.inCommand(flag, " curl http https xh etcdctl lftp ") {
		return
	}
	f := field{strength: password, tight: true}
	q, quoted := s.quotedAt(f, i)
	if !quoted {
		s.consider(i)
		q.start, q.end = i, s.bareEnd(f, i)
	}
	separator := ":"
	if s.inCommand(flag, " lftp ") {
		separator = ","
	}
	user, secret, found := bytes.Cut(s.slice(q.start, q.end), []byte(separator))
	if found && len(secret) <= 1 && len(user) >= 16 && isGenerated(user) && !isInert(user) {
		s.report(q.start, q.start+len(user), "API_KEY")
	} else if isURLPassword(secret) {
		s.report(q.end-len(secret), q.end, "PASSWORD")
	}
}

// passwordHash handles the user:$id$… of a shadow or htpasswd file.
func (s *Scanner) passwordHash(colon int) {
	s.consider(colon + 1)
	id := s.run(colon+2, isAlnum, len("argon2id"))
	if !isAlnum(s.at(colon-1)) || s.at(id) != '$' || !wordList(" 1 2a 2b 2y 5 6 7 y apr1 argon2i argon2id ").has(s.slice(colon+2, id)) {
		return
	}
	end := s.run(id, func(c byte) bool { return isBase64(c) || among(c, "$.,") }, maxSample)
	if end-id >= 22 && !isFiller(s.slice(id, end)) {
		s.report(colon+1, end, "PASSWORD_HASH")
	}
}

// identifiedBy handles SQL's IDENTIFIED [WITH plugin] BY 'password'.
func (s *Scanner) identifiedBy(start, end int) {
	i := s.pad(end)
	if s.hasFold(i, "with ") {
		i = s.pad(s.run(s.pad(i+len("with ")), isGraphic, maxName))
	}
	if !s.hasFold(i, "by ") {
		return
	}
	i = s.pad(i + len("by "))
	line := s.lineBefore(start, maxIndent)
	if isUpper(s.at(start+1)) || s.at(i) == '\'' && containsFold(line, "user ") || contains(line, "create user ") || contains(line, "alter user ") {
		s.shellWord(i, "SQL_PASSWORD")
	}
}

// secureString handles PowerShell's ConvertTo-SecureString "password".
func (s *Scanner) secureString(start, end int) {
	i := s.pad(end)
	for s.at(i) == '-' && i < end+maxName {
		i = s.pad(s.run(i+1, isLetter, 16))
	}
	if s.at(start-1) == '-' && s.closingQuote(i) > i {
		s.shellWord(i, "PASSWORD")
	}
}

// loginCall handles a user and a password given as two strings: auth=("bob", "…"), login("bob", "…").
func (s *Scanner) loginCall(_, end int) {
	i := s.run(s.run(end, isLetter, 24), oneOf(" =:"), 3)
	if c := s.at(i); c != '(' && c != '[' {
		return
	}
	user := s.run(i+1, func(c byte) bool { return isDotted(c) || isQuote(c) || c == '@' || c == '\\' }, maxName)
	if user == i+1 || s.at(user) != ',' {
		return
	}
	f := field{strength: password, quoted: true, guarded: true}
	if q, ok := s.quotedAt(f, s.pad(user+1)); ok && among(s.at(q.after), ")],") && f.admits(s.slice(q.start, q.end), true) {
		s.report(q.start, q.end, "PASSWORD")
	}
}
