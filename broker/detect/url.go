package detect

import "bytes"

func addURLs(a *anchors) {
	a.add(exactly("://"), func(p *probe, i int) { findUserInfo(p, i, i+len("://")) })
	a.add(exactly(`:\/\`), func(p *probe, i int) { findUserInfo(p, i, i+len(`:\/\/`)) })
	a.add(exactly("https"), findWebhook)
	a.add(exactly("@", isAlnum, isHostByte, isHostByte, func(c byte) bool { return isHostByte(c) || c == '(' }), findDataSource)
	a.addText(":thin:", func(p *probe, _, end int) { findOracleLogin(p, end) })
	a.add(exactly(":*:"), findPgpassByPort)
	a.add(shape{is(':'), oneOf("56"), is('4'), is('3')}, findPgpassByPort)
}

func isHostByte(c byte) bool      { return isDotted(c) || c == ':' }
func isAuthorityByte(c byte) bool { return isGraphic(c) && !among(c, "\"`\\<>") }

// findUserInfo handles the password or token before the @ of a URL, whose authority starts at i.
func findUserInfo(p *probe, colon, i int) {
	if !isAlnum(p.at(colon-1)) || p.at(i-1) != '/' {
		return
	}
	p.consider(i)
	if p.knownWordAt(i) || p.at(p.run(i, isURLSafe, 12)) == '.' {
		p.consider(nowhere)
	}
	mayBeToken := p.candidate.start == i
	inUser := func(c byte) bool { return isAuthorityByte(c) && !among(c, ":/?#',[") }
	user := p.run(i, inUser, maxValue)
	if after := p.run(user, is('\\'), 2); after > user && user-i < 16 && !among(p.at(after), `nrtu/"`) {
		user = p.run(after, inUser, maxName) // DOMAIN\user
	}
	at := bytes.IndexByte(p.slice(i, user), '@')
	if p.at(user) != ':' || at >= 16 && (!isEmail(p.slice(i, user)) || isPortAt(p, user+1)) {
		if value := p.slice(i, i+max(at, 0)); mayBeToken && len(value) >= 16 && isGenerated(value) && !isNonSecret(value) {
			p.report(i, i+at, "URL_TOKEN")
		}
		return
	}
	mayBeToken = mayBeToken && user-i >= 20 && isGenerated(p.slice(i, user))
	if !mayBeToken {
		p.consider(user + 1)
	}
	end := passwordEnd(p, user+1)
	if end < 0 {
		return
	}
	value := p.slice(user+1, end)
	if mayBeToken && (len(value) <= 1 || starts(value, "x-oauth") || equalFold(value, "api_token")) {
		p.report(i, user, "URL_TOKEN")
	} else if isURLPassword(value) {
		scheme := p.slice(p.wordStart(p.runBack(colon, func(c byte) bool { return isAlnum(c) || c == '+' }, 24), colon), colon)
		p.report(user+1, end, schemeLabel(scheme[:span(scheme, isAlnum)]))
	}
}

// passwordEnd returns the place of the @ that ends the password at i, or -1. People
// leave @, / and # in passwords unescaped, so it is the last before the host.
func passwordEnd(p *probe, i int) int {
	if isPortAt(p, i) {
		return -1
	}
	end := -1
	for k, slashes := i, 0; k < i+maxValue && slashes <= 3 && isAuthorityByte(p.at(k)); k++ {
		c := p.at(k)
		if end >= 0 && among(c, "/?,'") && all(p.slice(end+1, k), isHostByte) || p.has(k, "://") {
			break
		}
		if c == '/' {
			slashes++
		}
		if c == '@' {
			end = k
		}
	}
	return end
}

func isPortAt(p *probe, i int) bool {
	end := p.run(i, isDigit, 6)
	return end > i && (!isGraphic(p.at(end)) || among(p.at(end), "/?,;)'\""))
}

func isURLPassword(value []byte) bool {
	sample := isWordy(value) && (namesSecret(value) || equalFold(value, "secret") || len(value) < 3 || isTechnicalTerm(value))
	return isRandomPassword(value) || !sample && !isPlaceholder(value) && !isReference(value)
}

func schemeLabel(scheme []byte) string {
	if len(scheme) == 0 || startsFold(scheme, "http") {
		return "URL_PASSWORD"
	}
	return labelOf(scheme) + "_PASSWORD"
}

// findDataSource handles the password in user:password@tcp(host), as Go's MySQL driver writes it, and in
// user:password@host:port, as a proxy is given.
func findDataSource(p *probe, i int) {
	start := loginReach(p, i)
	p.consider(start)
	value := p.slice(start, i)
	if (p.has(i, "@tcp(") || p.has(i, "@unix(")) && isURLPassword(value) {
		p.report(start, i, "MYSQL_PASSWORD")
	}
	isPassword := isWordAndNumber(value) || isUnmistakable(value, password)
	if !isPassword || wordList(" sip: sips: ").any(p.before(start, len("sips:")), endsFold) {
		return
	}
	if host := p.run(i+1, isDotted, maxName); p.at(host) == ':' && isPortAt(p, host+1) && !p.hasFound() {
		p.report(start, i, "PASSWORD")
	}
}

// findOracleLogin handles Oracle's user/password@host.
func findOracleLogin(p *probe, i int) {
	if user := p.run(i, isWordByte, maxName); p.at(user) == '/' {
		p.consider(user + 1)
		if end := passwordEnd(p, user+1); end >= 0 && isURLPassword(p.slice(user+1, end)) {
			p.report(user+1, end, "ORACLE_PASSWORD")
		}
	}
}

func isLoginField(c byte) bool { return isDotted(c) || c == '*' || c == '/' }

// findPgpassByPort handles a line of .pgpass by PostgreSQL's usual ports.
func findPgpassByPort(p *probe, colon int) {
	host := p.runBack(colon, isLoginField, maxName)
	port, name := p.run(colon+1, isDigit, 5), p.slice(host, colon)
	isOther := endsFold(name, ".go") || starts(name, "arn") || p.at(host-1) == ':' && !isDigit(p.at(host-2))
	if host < colon && (port == colon+1 || port == colon+5) && !isOther {
		findPgpass(p, colon)
	}
}

// findPgpass reads :port:database:user:password at i.
func findPgpass(p *probe, i int) {
	for n := range 3 {
		end := p.run(i+1, isLoginField, maxName)
		if end == i+1 || p.at(end) != ':' || n > 0 && all(p.slice(i+1, end), isHex) && p.file != pgpassFile {
			return
		}
		i = end
	}
	p.consider(i + 1)
	end := unquotedEnd(p, field{plainLine: p.file == pgpassFile}, i+1)
	if value := p.slice(i+1, end); isURLPassword(value) && some(value, isAlnum) && !starts(value, "*:") {
		p.report(i+1, end, "PGPASSWORD")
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

// findWebhook handles the URL of an incoming webhook.
func findWebhook(p *probe, i int) {
	p.considerAfter(i, nowhere)
	if !p.has(i, "https://") {
		return
	}
	start := i + len("https://")
	path := p.run(start, isDotted, maxName)
	host := p.slice(start, path)
	for _, h := range hooks {
		if known := equalFold(host, h.host) || h.host[0] == '.' && endsFold(host, h.host); !known || !p.has(path, h.path) {
			continue
		}
		p.considerAfter(i, path+len(h.path))
		end := p.run(path, func(c byte) bool { return isTokenByte(c) || among(c, "@?&") }, maxValue)
		end = path + len(bytes.TrimRight(p.slice(path, end), ".?"))
		last := p.slice(path+bytes.LastIndexByte(p.slice(path, end), '/'), end)
		if hasRandomSegment(p.slice(path+len(h.path), end)) && !isFiller(last) {
			p.report(i, end, h.label)
		}
		return
	}
	findOwnWebhook(p, path)
}

// findOwnWebhook handles the random end of a path such as /hooks/…, on any host.
func findOwnWebhook(p *probe, i int) {
	for range 4 {
		p.consider(nowhere)
		if p.at(i) != '/' {
			return
		}
		end := p.run(i+1, isURLSafe, maxName)
		const folders wordList = ` hooks hook webhook webhooks trigger reset reset-password password-reset magic-link
 token key apikey api-key `
		if folders.has(p.slice(i+1, end)) && p.at(end) == '/' {
			p.consider(end + 1)
			stop := p.run(end+1, isURLSafe, maxName)
			if value := p.slice(end+1, stop); len(value) >= 24 && isGenerated(value) && !isUUID(value) && !isObjectID(value) {
				p.report(end+1, stop, "WEBHOOK_TOKEN")
			}
			return
		}
		i = end
	}
}

func hasRandomSegment(path []byte) bool {
	for segment := range bytes.SplitSeq(path, []byte("/")) {
		isLong := len(segment) >= 16 || len(segment) >= 6 && !some(segment, isUpper) // and so no workspace's ID
		if isLong && !isWordy(segment) && some(segment, isLetter) && !isPlaceholder(segment) {
			return true
		}
	}
	return false
}
