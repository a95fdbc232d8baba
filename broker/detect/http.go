package detect

import "bytes"

// schemes come before the credentials in an Authorization header.
const schemes wordList = ` bearer basic token bot apikey api-key key ssws oauth negotiate ntlm splunk geniekey klaviyo-api-key dpop jwt
 aws4-hmac-sha256 `

func (a *anchors) addHeaders() {
	a.addShape(exactly("eyJ"), (*Scanner).jwt)
	a.addShape(exactly("eyAi"), (*Scanner).jwt)
	a.addShape(exactly("ewog"), (*Scanner).jwt)
	a.addWords("bearer basic", (*Scanner).scheme)
	a.addWords("authorization", (*Scanner).authorization)
	a.addWords("cookie", (*Scanner).cookieHeader)
}

// jwt handles a signed or encrypted JSON Web Token, and other tokens that are JSON with a secret in base64.
func (s *Scanner) jwt(i int) {
	if s.consider(i); !s.startsWord(i) || isTokenByte(s.at(i-1)) && among(s.at(i-1), "_-") && s.runBack(i, isURLSafe, 32) == i-32 {
		return
	}
	header := s.colouredRun(i, isURLSafe, maxValue)
	end, parts := header, 1
	for ; parts < 5 && s.at(end) == '.' && (isURLSafe(s.at(end+1)) || parts == 1 && s.at(end+1) == '.'); parts++ {
		end = s.colouredRun(end+1, isURLSafe, 16*maxValue)
	}
	first := s.slice(i, header)
	switch {
	case parts >= 3 && header-i >= 10 && end-header >= 16 && !s.has(end, "..") && !isPlaceholder(s.slice(i+bytes.LastIndexByte(s.slice(i, end), '.')+1, end)):
		s.report(i, end, "JWT")
	case starts(first, "eyJrIjoi") && len(first) >= 60:
		s.report(i, s.run(header, isBase64, maxValue), "GRAFANA_API_KEY")
	case starts(first, "eyJhIjoi") && len(first) >= 120:
		s.report(i, s.run(header, isBase64, maxValue), "CLOUDFLARE_TUNNEL_TOKEN")
	}
}

// scheme handles Bearer and Basic credentials outside a header too.
func (s *Scanner) scheme(start, end int) {
	if s.at(end) != ' ' && !s.has(end, "%20") || !s.startsWord(start) {
		return
	}
	i := s.pad(end)
	if i == end {
		i += len("%20")
	}
	if s.consider(i); s.skipsKnownWord(i) {
		return
	}
	stop := s.credentialsEnd(i)
	value := s.plain(i, stop)
	if end-start == len("basic") {
		if len(value) >= 8 && decodes(value, isLogin) {
			s.report(i, stop, "BASIC_AUTH")
		}
	} else if len(value) >= 12 && isGenerated(value) && !isInert(value) {
		s.report(i, stop, "BEARER_TOKEN")
	}
}

func isLogin(decoded []byte) bool {
	_, secret, found := bytes.Cut(decoded, []byte(":"))
	return found && isText(decoded) && (len(secret) == 0 || !isPlaceholder(secret))
}

func (s *Scanner) credentialsEnd(i int) int {
	end := s.colouredRun(i, func(c byte) bool { return isTokenByte(c) || among(c, ":|!") }, MaxFinding)
	if s.has(end-3, "...") {
		return end
	}
	return i + len(bytes.TrimRight(s.slice(i, end), ".:|!"))
}

// headerValue returns the start of the value of the header whose name ends at i, or else i.
func (s *Scanner) headerValue(i int) int {
	operator := s.pad(s.run(s.uncoloured(s.closingQuote(s.uncoloured(i))), is(']'), 1))
	if !among(s.at(operator), ":=,") {
		return i
	}
	value := s.pad(s.run(operator+1, is('>'), 1))
	return s.closingQuote(s.run(value, is('['), 1))
}

// authorization handles an Authorization header, in which even a short token counts.
func (s *Scanner) authorization(_, end int) {
	start := s.headerValue(end)
	word := s.run(start, isURLSafe, 24)
	if start == end || word == start || s.at(word) != ' ' {
		return
	}
	i := s.pad(word)
	s.consider(i)
	stop := s.credentialsEnd(i)
	value := s.plain(i, stop)
	if name, _, _ := bytes.Cut(value, []byte("=")); len(name) < len(bytes.TrimRight(value, "=")) && isWordy(name) || isQuote(s.at(stop)) && s.at(stop-1) == '=' && isWordy(bytes.TrimRight(value, "=")) {
		return // parameters, which are fields of their own
	}
	basic := equalFold(s.slice(start, word), "basic")
	if basic && decodes(value, isText) && !decodes(value, isLogin) {
		return
	}
	if len(value) >= 6 && (schemes.has(s.slice(start, word)) && !isWordy(value) || isGenerated(value)) && !isInert(value) && !among(s.at(stop), "({[*") {
		label := "BEARER_TOKEN"
		if basic {
			label = "BASIC_AUTH"
		}
		s.report(i, stop, label)
	}
}

// cookieHeader handles the name=value pairs of a Cookie or Set-Cookie header, or of curl's --cookie.
func (s *Scanner) cookieHeader(start, end int) {
	i := s.headerValue(end)
	if i == end && s.at(start-1) == '-' {
		i = s.closingQuote(s.pad(end))
	}
	if i > end {
		s.cookies(i)
	}
}

func (s *Scanner) cookies(i int) {
	for range 64 {
		s.consider(nowhere)
		equals := s.run(i, isDotted, maxName)
		if equals == i || s.at(equals) != '=' {
			return
		}
		start := equals + 1
		if s.at(start) == '"' && !s.insideString(start) && isAlnum(s.at(start+1)) {
			start++
		}
		s.consider(start)
		end := s.run(start, func(c byte) bool { return isGraphic(c) && !among(c, "\"';,\\`]") }, 2*maxValue)
		if name := s.slice(i, equals); isSecretCookie(name, s.slice(start, end)) {
			s.report(start, end, labelOf(name))
		}
		if start > equals+1 {
			end = s.closingQuote(end)
		}
		if s.at(end) != ';' {
			return
		}
		i = s.pad(end + 1)
	}
}

func isSecretCookie(name, value []byte) bool {
	if len(value) < 8 || isInert(value) || wordList(" _ga _gid _gcl _fbp _hj __utm ajs_ optanon expires domain path ").any(name, startsFold) {
		return false
	}
	if wordList(" sess sid auth token jwt remember login ").any(name, containsFold) {
		return !isWordy(value)
	}
	return len(value) >= 16 && isGenerated(value) && !isUUID(value)
}
