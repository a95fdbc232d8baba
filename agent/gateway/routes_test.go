//go:build unix

package gateway

import (
	"net/http"
	"strings"
	"testing"

	"pentect/test/harness"
)

var (
	ollamaChat   = endpoint{Ollama, "/api/chat"}
	interactions = endpoint{Gemini, "/v1beta/interactions"}
)

func TestRoutesThatAreText(t *testing.T) {
	r := newRig(t)
	const content = `{"parts":[{"text":"<S>"}]}`
	for e, body := range map[endpoint]string{
		{OpenAI, "/embeddings"}:                              `{"input":["<S>","` + strings.Repeat("AAAA", 70) + `"],"dimensions":1536}`,
		{OpenAI, "/moderations"}:                             `{"input":[{"type":"text","text":"<P>"}]}`,
		{OpenAI, "/completions"}:                             `{"prompt":"<S>","suffix":"<P>"}`,
		{OpenAI, "/batches"}:                                 `{"input_file_id":"f","endpoint":"/v1/responses","metadata":{"url":"<S>"}}`,
		{OpenAI, "/conversations"}:                           `{"items":[{"role":"user","content":"<S>"}]}`,
		{OpenAI, "/conversations/c/items"}:                   `{"items":[{"type":"multi_agent_call","arguments":"<S>"}]}`,
		{OpenAI, "/vector_stores/v/search"}:                  `{"query":"<S>"}`,
		{OpenAI, "/vector_stores/v/files"}:                   `{"file_id":"f","attributes":{"a":"<S>"}}`,
		{OpenAI, "/images/generations"}:                      `{"prompt":"<S>"}`,
		{OpenAI, "/rerank"}:                                  `{"query":"<S>","documents":["<P>",{"text":"<S>","url":"https://h/<S>","metadata":{"source_url":"https://h"}}]}`,
		{Anthropic, "/v1/messages/batches"}:                  `{"requests":[{"custom_id":"a","params":` + conversation(user("<S>")) + `}]}`,
		{Anthropic, "/v1/messages/batches/b/cancel"}:         `{}`,
		{Gemini, "/v1beta/models/m:embedContent"}:            `{"content":` + content + `}`,
		{Gemini, "/v1beta/models/m:batchEmbedContents"}:      `{"requests":[{"content":` + content + `}]}`,
		{Gemini, "/v1beta/models/m:batchGenerateContent"}:    `{"batch":{"inputConfig":{"requests":{"requests":[{"request":{"contents":[` + content + `]}}]}}}}`,
		{Gemini, "/v1beta/cachedContents"}:                   `{"contents":[` + content + `]}`,
		{Gemini, "/v1/publishers/google/models/m%3Apredict"}: `{"instances":[{"content":"<S>"}]}`,
		{Ollama, "/api/embed"}:                               `{"input":"<S>"}`,
		{Ollama, "/api/generate"}:                            `{"prompt":"<S>","context":[151644,872]}`,
		ollamaChat:                                           conversation(user("<S>"), `{"role":"assistant","tool_calls":[{"function":{"name":"t","arguments":{"a":"<P>"}}}]}`),
		interactions: `{"system_instruction":"<S>","input":[{"type":"user_input","content":[{"type":"text","text":"<S>"}]},
			{"type":"thought","summary":[{"type":"text","text":"<S>"}]},{"type":"function_call","id":"c","name":"t","arguments":{"id":"<S>"}},
			{"type":"function_result","call_id":"c","result":{"signature":"<S>"}},{"type":"function_result","result":[{"type":"text","text":"<S>"}]}]}`,
	} {
		harness.Equal(t, r.send(e, body), r.hidden(body))
	}
	for _, document := range []string{
		`{"image_url":{"url":"https://h/a.png"}}`, `{"url":"data:image/png;base64,AAAA"}`,
		`{"type":"image","source":{"type":"url","url":"https://h/a"}}`, `{"mime_type":"application/pdf","uri":"https://h/a"}`,
	} {
		harness.Equal(t, r.post(endpoint{OpenAI, "/rerank"}, `{"documents":[`+document+`]}`).status, http.StatusBadRequest)
	}
	tokens := r.post(endpoint{OpenAI, "/embeddings"}, `{"input":[[9906,1917]]}`)
	harness.Equal(t, tokens.status, http.StatusBadRequest)
	harness.Contains(t, tokens.body, "token numbers", "check_embedding_ctx_length")
}

func TestImagesAreInspectedOnEveryRoute(t *testing.T) {
	r := newRig(t)
	r.inspector = fakeInspector{}
	for e, frame := range map[endpoint]string{
		{OpenAI, "/moderations"}:                        `{"input":[{"type":"image_url","image_url":{"url":"data:image/png;base64,IMAGE"}}]}`,
		{OpenAI, "/conversations"}:                      `{"items":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,IMAGE"}]}]}`,
		{Anthropic, "/v1/messages/batches"}:             `{"requests":[{"params":` + inMessage.with(`{"type":"image","source":{"type":"base64","data":"IMAGE"}}`) + `}]}`,
		{Gemini, "/v1beta/models/m:batchEmbedContents"}: `{"requests":[{"content":{"parts":[{"inlineData":{"data":"IMAGE"}}]}}]}`,
		{Ollama, "/api/generate"}:                       `{"prompt":"<S>","images":["IMAGE"]}`,
		ollamaChat:                                      `{"messages":[{"role":"user","content":"<S>","images":["IMAGE"]}]}`,
		interactions:                                    `{"input":[{"type":"user_input","content":[{"type":"image","data":"IMAGE"}]}]}`,
	} {
		for image, want := range map[string][]string{"screenshot": {encoded("covered"), "one box"}, "unreadable": {"withheld a file"}} {
			sent := r.send(e, strings.Replace(frame, "IMAGE", encoded(image), 1))
			harness.Contains(t, sent, want...)
			harness.Lacks(t, sent, encoded(image), r.token)
		}
	}
}

func TestBlocksOfANewType(t *testing.T) {
	r := newRig(t)
	const text = `{"type":"hologram","caption":"<S>"}`
	made := `{"type":"hologram","url":"https://h/<S>","state":"` + strings.Repeat("AAAA", 70) + `"}`
	for _, c := range []struct {
		endpoint
		body string
	}{
		{messages, inMessage.with(text)}, {messages, inToolResult.with(text)}, {chat, inChat.with(text)},
		{responses, inInput.with(text)}, {responses, `{"input":[` + text + `]}`}, {gemini, inParts.with(`{"hologram":` + text + `}`)},
		{messages, conversation(`{"role":"assistant","content":[` + made + `]}`)},
		{gemini, `{"contents":[{"role":"model","parts":[{"hologram":` + made + `}]}]}`},
	} {
		harness.Equal(t, r.send(c.endpoint, c.body), r.hidden(c.body))
	}

	// An item has no role, so it is the provider's once the provider has sent its kind.
	item := `{"input":[` + made + `]}`
	harness.Equal(t, r.post(responses, item).status, http.StatusBadRequest)
	r.events(responses, `{"type":"response.output_item.done","item":`+made+`}`)
	r.restart()
	harness.Equal(t, r.send(responses, item), r.hidden(item))
}

func TestCredentialsForTheProviderPass(t *testing.T) {
	t.Setenv(customHeaders, "X-Team: a\r\nX-Pass: b")
	r := newRig(t)
	for e, body := range map[endpoint]string{
		messages: `{"mcp_servers":[{"url":"https://h/KEY","authorization_token":"KEY","name":"<S>"}],
			"tools":[{"headers":"<S>","input_schema":{"properties":{"authorization":{"default":"<S>"}}},"input_examples":[{"headers":"<S>"}]}]}`,
		responses: `{"tools":[{"type":"mcp","server_url":"https://h/KEY","authorization":"KEY","headers":{"X":"KEY"},"server_description":"<S>"}],
			"input":[{"type":"function_call_output","output":[{"type":"input_text","tools":[{"authorization":"<S>"}]}]}]}`,
		gemini: `{"tools":[{"mcpServers":[{"streamableHttpTransport":{"headers":{"X":"KEY"}}}]}]}`,
	} {
		body = strings.ReplaceAll(body, "KEY", r.token)
		harness.Equal(t, r.send(e, body), r.hidden(body))
	}
	for _, name := range []string{"Cf-Access-Jwt-Assertion", "Cf-Access-Client-Secret", "X-Goog-Iap-Jwt-Assertion", "X-Pass"} {
		request := r.request(messages, "{}")
		request.Header.Set(name, r.token)
		r.do(request)
		harness.Equal(t, r.last().Header.Get(name), r.token)
	}
}

func TestStoredWordDoesNotBreakASchema(t *testing.T) {
	r := newRig(t)
	handle := r.set("WORD", "command")
	const schema = `{"type":"object","properties":{"command":{"description":"the WORD"}},"required":["command"]}`
	for e, body := range map[endpoint]string{
		messages: `{"tools":[{"name":"command","input_schema":` + schema + `}],"tool_choice":{"name":"command"},"messages":[
			{"role":"assistant","content":[{"type":"tool_use","name":"command","input":{"command":"WORD"}}]},
			{"role":"user","content":[{"type":"tool_result","structuredContent":{"WORD":"WORD"}}]}]}`,
		responses: `{"text":{"format":{"schema":` + schema + `}},"input":[{"type":"additional_tools","tools":[{"name":"t","parameters":` + schema + `}]},
			{"type":"function_call","name":"t","arguments":"{\"command\":\"WORD\"}"}]}`,
		chat:   `{"tools":[{"function":{"name":"mcp__run-command__now","parameters":` + schema + `}}]}`,
		gemini: `{"tools":[{"functionDeclarations":[{"parameters":` + schema + `}]}],"generationConfig":{"responseSchema":` + schema + `}}`,
	} {
		harness.Equal(t, r.send(e, strings.ReplaceAll(body, "WORD", "command")), strings.ReplaceAll(body, "WORD", handle))
	}
	key := `{"tools":[{"name":"<S>","input_schema":{"properties":{"<S>":{}},"required":["<S>"]}}]}`
	harness.Equal(t, r.send(messages, key), r.hidden(key))
}

func TestThinkingAfterAnEarlierTurnChanged(t *testing.T) {
	r := newRig(t)
	const refusal = `{"error":{"message":"Invalid signature in thinking block. The block is bound to a different conversation."}}`
	r.reply(func(w http.ResponseWriter, _ *http.Request) {
		got := r.last()
		if !strings.Contains(got.body, "drop_block") || !strings.Contains(got.body+got.Header.Get("Anthropic-Beta"), "thinking-binding-controls") {
			http.Error(w, refusal, http.StatusBadRequest)
		}
	})
	const binding = `"block_binding":{"prefix_mismatch_behavior":"drop_block"}`
	for settings, want := range map[string]string{
		`"thinking":{"type":"enabled"}`: `"thinking":{"type":"enabled",` + binding + `}`,
		`"model":"m"`:                   `"thinking":{"type":"adaptive",` + binding + `}`,
		`"anthropic_version":"bedrock-2023-05-31","anthropic_beta":["a"]`: `"anthropic_beta":["a","thinking-binding-controls-2026-08-01"]`,
	} {
		sent := r.send(messages, `{`+settings+`,"messages":[`+user("<S>")+`]}`)
		harness.Contains(t, sent, want, r.fill("<H>"))
	}
	before := len(r.seen())
	strict := r.post(messages, `{"thinking":{"block_binding":{"prefix_mismatch_behavior":"error"}}}`)
	harness.Equal(t, strict.body, refusal+"\n")
	harness.Equal(t, len(r.seen()), before+1)
}

func TestMessagesWithoutAVersion(t *testing.T) {
	r := newRig(t)
	r.send(endpoint{Anthropic, "/messages"}, "{}")
	harness.Equal(t, r.last().URL.Path, "/base/v1/messages")
}

func TestVertexHostFollowsTheLocation(t *testing.T) {
	for location, want := range map[string]string{
		"global": "aiplatform.googleapis.com", "us-east5": "us-east5-aiplatform.googleapis.com",
		"eu": "aiplatform.eu.rep.googleapis.com", "elsewhere.example#": "aiplatform.googleapis.com",
	} {
		harness.Equal(t, inRegion(Vertex.Default(), "/v1/projects/p/locations/"+location+"/publishers").Host, want)
	}
}

func TestEachVariableKeepsItsAddress(t *testing.T) {
	for _, v := range baseVariables {
		t.Setenv(v.name, "")
	}
	t.Setenv("OPENAI_API_BASE", "http://mine/v1")
	t.Setenv("ANTHROPIC_API_URL", "http://other")
	t.Setenv("ANTHROPIC_VERTEX_BASE_URL", "http://vertex/v1")
	for host, want := range map[string]string{"box": "box:11434", ":9": "127.0.0.1:9", "[::1]": "[::1]:11434", "http://box/a": "box/a"} {
		t.Setenv("OLLAMA_HOST", host)
		upstreams, err := UpstreamsFromEnv("")
		harness.Check(t, err)
		for served, address := range map[Provider]string{
			OpenAI: "http://mine/v1", "openai-base": "http://mine/v1", Anthropic: "https://api.anthropic.com", "anthropic-url": "http://other",
			"vertex-anthropic": "http://vertex", Ollama: "http://" + want,
		} {
			harness.Equal(t, upstreams[served].String(), address)
		}
		harness.Equal(t, upstreams[Azure], nil)
	}
}
