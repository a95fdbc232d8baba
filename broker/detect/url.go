package detect

import "bytes"

func (a *anchors) addURLs() {
	a.addShape(exactly("://"), func(s *Scanner, i int) { s.userInfo(i, i+len("://")) })
	a.addShape(exactly(`:\/\`), func(s *Scanner, i int) { s.userInfo(i, i+len(`:\/\/`)) })
	a.addShape(exactly("http"), (*Scanner).webhook)
	a.addShape(exactly("@tcp"), (*Scanner).dataSource)
	a.addShape(exactly("@uni"), (*Scanner).dataSource)
	a.addText(":thin:", func(s *Scanner, _, end int) { s.slashLogin(end) })
	a.addShape(exactly(":*:"), (*Scanner).pgpassAnywhere)
	a.addShape(shape{is(':'), oneOf("56"), is('4'), is('3')}, (*Scanner).pgpassAnywhere)
}

func isAuthorityByte(c byte) bool { return isGraphic(c) && !among(c, "\"`\\<>") }

// userInfo handles the password or token before the @ of a URL, whose authority starts at i.
func (s *Scanner) userInfo(colon, i int) {
	if !isAlnum(s.at(colon-1)) || s.at(i-1) != '/' {
		return
	}
	s.consider(i)
	if s.skipsKnownWord(i) || s.at(s.run(i, isURLSafe, 12)) == '.' {
		s.consider(nowhere)
	}
	mayBeToken := s.candidate.start == i
	inUser := func(c byte) bool { return isAuthorityByte(c) && !among(c, ":/?#',") }
	user := s.run(i, inUser, maxValue)
	if after := s.run(user, is('\\'), 2); after > user && user-i < 16 && !among(s.at(after), `nrtu/"`) {
		user = s.run(after, inUser, maxName) // DOMAIN\user
	}
	if at := bytes.IndexByte(s.slice(i, user), '@'); s.at(user) != ':' || at >= 16 && !isEmail(s.slice(i, user)) {
		if value := s.slice(i, i+max(at, 0)); mayBeToken && len(value) >= 16 && isGenerated(value) && !isInert(value) {
			s.report(i, i+at, "URL_TOKEN")
		}
		return
	}
	if mayBeToken = mayBeToken && user-i >= 20 && isGenerated(s.slice(i, user)); !mayBeToken {
		s.consider(user + 1)
	}
	end := s.passwordEnd(user + 1)
	if end < 0 {
		return
	}
	value := s.slice(user+1, end)
	if mayBeToken && (len(value) <= 1 || starts(value, "x-oauth") || equalFold(value, "api_token")) {
		s.report(i, user, "URL_TOKEN")
	} else if isURLPassword(value) {
		scheme := s.slice(s.wordStart(s.runBack(colon, func(c byte) bool { return isAlnum(c) || c == '+' }, 24), colon), colon)
		s.report(user+1, end, schemeLabel(scheme[:span(scheme, isAlnum)]))
	}
}

// passwordEnd returns the place of the @ that ends the password at i, or -1. People
// leave @, / and # in passwords unescaped, so it is the last before the host.
func (s *Scanner) passwordEnd(i int) int {
	if port := s.run(i, isDigit, 6); port > i && (!isGraphic(s.at(port)) || among(s.at(port), "/?,;)'\"")) {
		return -1
	}
	end := -1
	for k, slashes := i, 0; k < i+maxValue && isAuthorityByte(s.at(k)); k++ {
		c := s.at(k)
		if end >= 0 && among(c, "/?,'") && all(s.slice(end+1, k), func(c byte) bool { return isDotted(c) || c == ':' }) || s.has(k, "://") {
			break
		}
		if c == '/' {
			if slashes++; slashes > 3 {
				break
			}
		}
		if c == '@' {
			end = k
		}
	}
	return end
}

func isURLPassword(value []byte) bool {
	sample := isWordy(value) && (namesItself(value) || equalFold(value, "secret") || len(value) < 3)
	return isScrambled(value) || !sample && !isPlaceholder(value) && !isReference(value)
}

func schemeLabel(scheme []byte) string {
	if len(scheme) == 0 || startsFold(scheme, "http") {
		return "URL_PASSWORD"
	}
	return labelOf(scheme) + "_PASSWORD"
}

// dataSource handles the password in user:password@tcp(host), as Go's MySQL driver writes it.
func (s *Scanner) dataSource(i int) {
	start := s.loginReach(i)
	s.consider(start)
	if (s.has(i, "@tcp(") || s.has(i, "@unix(")) && isURLPassword(s.slice(start, i)) {
		s.report(start, i, "MYSQL_PASSWORD")
	}
}

// slashLogin handles Oracle's user/password@host.
func (s *Scanner) slashLogin(i int) {
	if user := s.run(i, isWordByte, maxName); s.at(user) == '/' {
		s.consider(user + 1)
		if end := s.passwordEnd(user + 1); end >= 0 && isURLPassword(s.slice(user+1, end)) {
			s.report(user+1, end, "ORACLE_PASSWORD")
		}
	}
}

func isLoginField(c byte) bool { return isDotted(c) || c == '*' || c == '/' }

// pgpassAnywhere handles a line of .pgpass by PostgreSQL's usual ports.
func (s *Scanner) pgpassAnywhere(colon int) {
	host := s.runBack(colon, isLoginField, maxName)
	if port := s.run(colon+1, isDigit, 5); host < colon && (port == colon+1 || port == colon+5) && !endsFold(s.slice(host, colon), ".go") &&
		!starts(s.slice(host, colon), "arn") && (s.at(host-1) != ':' || isDigit(s.at(host-2))) {
		s.pgpass(colon)
	}
}

// pgpass reads :port:database:user:password at i.
func (s *Scanner) pgpass(i int) {
	for n := range 3 {
		end := s.run(i+1, isLoginField, maxName)
		if end == i+1 || s.at(end) != ':' || n > 0 && all(s.slice(i+1, end), isHex) && s.file != pgpassFile {
			return
		}
		i = end
	}
	s.consider(i + 1)
	end := s.bareEnd(field{raw: s.file == pgpassFile}, i+1)
	if value := s.slice(i+1, end); isURLPassword(value) && some(value, isAlnum) && !starts(value, "*:") {
		s.report(i+1, end, "PGPASSWORD")
	}
}

// hook is a service whose URLs are secrets as a whole.
type hook struct{ host, path, label string }

var hooks = [...]hook{
	{"hooks.slack.com", "/", "SLACK_WEBHOOK_URL"},
	{"discord.com", "/api/webhooks/", "DISCORD_WEBHOOK_URL"},
	{"discordapp.com", "/api/webhooks/", "DISCORD_WEBHOOK_URL"},
	{".discord.com", "/api/webhooks/", "DISCORD_WEBHOOK_URL"},
	{".webhook.office.com", "/webhook", "TEAMS_WEBHOOK_URL"},
	{"outlook.office.com", "/webhook/", "TEAMS_WEBHOOK_URL"},
	{"chat.googleapis.com", "/v1/spaces/", "GOOGLE_CHAT_WEBHOOK_URL"},
	{"hooks.zapier.com", "/hooks/catch/", "ZAPIER_WEBHOOK_URL"},
	{"maker.ifttt.com", "/trigger/", "IFTTT_WEBHOOK_URL"},
	{"open.feishu.cn", "/open-apis/bot/v2/hook/", "FEISHU_WEBHOOK_URL"},
	{"open.larksuite.com", "/open-apis/bot/v2/hook/", "LARK_WEBHOOK_URL"},
	{"api.netlify.com", "/build_hooks/", "NETLIFY_BUILD_HOOK_URL"},
	{"api.vercel.com", "/v1/integrations/deploy/", "VERCEL_DEPLOY_HOOK_URL"},
	{"events.pagerduty.com", "/integration/", "PAGERDUTY_WEBHOOK_URL"},
	{".infura.io", "/v3/", "INFURA_URL"},
	{".g.alchemy.com", "/v2/", "ALCHEMY_URL"},
	{".quiknode.pro", "/", "QUICKNODE_URL"},
	{".make.com", "/", "MAKE_WEBHOOK_URL"},
}

// webhook handles the URL of an incoming webhook.
func (s *Scanner) webhook(i int) {
	if s.considerAfter(i, nowhere); !s.has(i, "https://") {
		return
	}
	start := i + len("https://")
	path := s.run(start, isDotted, maxName)
	host := s.slice(start, path)
	for _, h := range hooks {
		if known := equalFold(host, h.host) || h.host[0] == '.' && endsFold(host, h.host); !known || !s.has(path, h.path) {
			continue
		}
		s.considerAfter(i, path+len(h.path))
		end := s.run(path, func(c byte) bool { return isTokenByte(c) || among(c, "@?&") }, maxValue)
		end = path + len(bytes.TrimRight(s.slice(path, end), ".?"))
		if hasRandomSegment(s.slice(min(path+len(h.path), end), end)) && !isFiller(s.slice(path+bytes.LastIndexByte(s.slice(path, end), '/'), end)) {
			s.report(i, end, h.label)
		}
		return
	}
	s.ownWebhook(path)
}

// ownWebhook handles the random end of a path such as /hooks/…, on any host.
func (s *Scanner) ownWebhook(i int) {
	for range 4 {
		if s.consider(nowhere); s.at(i) != '/' {
			return
		}
		end := s.run(i+1, isURLSafe, maxName)
		if wordList(" hooks hook webhook webhooks trigger reset reset-password password-reset magic-link token ").has(s.slice(i+1, end)) && s.at(end) == '/' {
			s.consider(end + 1)
			stop := s.run(end+1, isURLSafe, maxName)
			if value := s.slice(end+1, stop); len(value) >= 24 && isGenerated(value) && !isUUID(value) && !isObjectID(value) {
				s.report(end+1, stop, "WEBHOOK_TOKEN")
			}
			return
		}
		i = end
	}
}

func hasRandomSegment(path []byte) bool {
	for segment := range bytes.SplitSeq(path, []byte("/")) {
		if len(segment) >= 6 && !isWordy(segment) && some(segment, isLetter) && !isPlaceholder(segment) && (len(segment) >= 16 || !some(segment, isUpper)) {
			return true
		}
	}
	return false
}
