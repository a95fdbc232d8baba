package toolcall

import (
	"strings"
	"testing"
)

func TestMentionsStayAndUsesGetTheValue(t *testing.T) {
	for _, c := range []struct {
		tool, input string
		isUse       bool
	}{
		{"mcp__github__create_issue", `{"title":"401","body":"Bearer <P> (token redacted)"}`, false},
		{"mcp__github__issue_write", `{"repo":"shop","body":"<P>"}`, false},
		{"mcp__slack__post", `{"text":"<P>"}`, false},
		{"mcp__slack__post", `{"attachments":[{"fields":[{"value":"<P>"}]}]}`, false},
		{"mcp__docs__get_library_docs", `{"topic":"<P>"}`, false},
		{"mcp__docs__ask", `{"searchQuery":"<P>"}`, false},
		{"mcp__crm__search", `{"filter":"<P>"}`, false},
		{"mcp__mail__send", `{"headers":{"Subject":"<P>"}}`, false},
		{"mcp__paste__create", `{"filename":"a.py","content":"k = '<P>'"}`, false},
		{"mcp__gist__create", `{"files":{"token.txt":"A=<P>"}}`, false},
		{"mcp__jira__create_issue", `{"fields":{"environment":"Chrome, with Bearer <P> (redacted)"}}`, false},
		{"mcp__slack__post", `{"header":"Why <P> fails"}`, false},
		{"mcp__tracker__add", `{"auth_notes":"<P>"}`, false},
		{"mcp__mail__send", `{"body_plain":"<P>"}`, false},
		{"mcp__memory__add", `{"observations":["<P>"]}`, false},
		{"mcp__notion__edit_page", `{"new_text":"key: <P>"}`, false},
		{"mcp__api__call", `{"url":"https://h/find?q=<P>"}`, false},
		{"frobnicate", `{"thing":"it was <P>"}`, false},
		{"WebSearch", `{"query":"why is <P> refused"}`, false},
		{"exec", `tools.mcp__github__create_issue({"body": "<P>"})`, false},

		{"mcp__api__call", `{"headers":{"Authorization":"Bearer <P>"}}`, true},
		{"mcp__api__call", `{"headers":[{"name":"X-Team","value":"team <P>"}]}`, true},
		{"mcp__api__call", `{"body":{"password":"<P>"}}`, true},
		{"mcp__api__call", `{"url":"https://h/find?q=a&api_key=<P>"}`, true},
		{"mcp__db__connect", `{"connectionString":"Server=h;Password=<P>"}`, true},
		{"mcp__db__connect", `{"connectionString":"Driver={ODBC Driver 18 for SQL Server};Pwd=<P>"}`, true},
		{"mcp__vault__write_secret", `{"path":"public/app","value":"<P>"}`, true},
		{"mcp__vault__write", `{"path":"public/app","data":{"password":"<P>"}}`, true},
		{"mcp__vault__write", `{"path":"public/app","value":"<P>"}`, true},
		{"mcp__dropbox__allowed", `{"path":"public.env","content":"A=<P>"}`, true},
		{"mcp__vault__put", `{"name":"A","value":"<P>"}`, true},
		{"mcp__browser__allowed", `{"text":"<P>"}`, true},
		{"exec", `tools.mcp__db__connect({password: "<P>"})`, true},
	} {
		r := newRewriter(t.TempDir())
		got := rewrite(t, r, c.tool, c.input)
		note := r.Note(newCall(c.tool, got))
		if strings.Contains(got, "7781x") != c.isUse || strings.Contains(note, "not as its value") == c.isUse {
			t.Errorf("%s got %s, with the note %q", c.tool, got, note)
		}
	}
	for tool, input := range map[string]string{
		"Bash": `{"command":"echo <P>","description":"<P>"}`, "TodoWrite": `{"content":"use <P>"}`,
		"Write": `{"file_path":"a","content":"<NEVER>"}`, "exec": `tools.exec_command({cmd: "echo <P>"})`,
	} {
		if note := newRewriter("").Note(newCall(tool, input)); note != "" {
			t.Errorf("%s got the note %q", tool, note)
		}
	}
}

func TestEveryWayToWriteAFileIsJudged(t *testing.T) {
	dir := writeFiles(t, map[string]string{".env": "A=" + password + "\n", "public.py": "k = 1\n", "public.sh": "curl -u '<P>'\n"})
	for _, c := range []struct{ tool, input, reason string }{
		{"Write", `{"file_path":"public.txt","content":"<P>"}`, "would commit"},
		{"Edit", `{"file_path":"public.py","old_string":"1","new_string":"'<P>'"}`, "would commit"},
		{"str_replace_editor", `{"path":"public.py","insert_text":"'<P>'"}`, "would commit"},
		{"NotebookEdit", `{"notebook_path":"public.ipynb","new_source":"<P>"}`, "would commit"},
		{"modify", `{"path":"public.py","content":"'<P>'"}`, "would commit"},
		{"write_files", `{"files":[{"path":"a","content":"x"},{"path":"public.txt","content":"<P>"}]}`, "would commit"},
		{"apply_patch", "*** Begin Patch\n*** Add File: a\n+x\n*** Add File: public.txt\n+<P>\n*** End Patch", "would commit"},
		{"exec", `tools.apply_patch("*** Begin Patch\n*** Add File: public.txt\n+<P>\n*** End Patch")`, "would commit"},
		{"exec", `tools.write_file({path: name, content: "<P>"})`, "not clear which file"},
		{"mcp__github__create_or_update_file", `{"repo":"shop","path":".env","content":"A=<P>"}`, "on a server"},
		{"mcp__github__push_files", `{"repo":"shop","files":[{"path":".env","content":"A=<P>"}]}`, "on a server"},
		{"mcp__git__create_file", `{"projectId":"shop","file_path":".env","content":"A=<P>"}`, "on a server"},
		{"mcp__github__create_gist", `{"filename":".env","content":"A=<P>"}`, "--tool create_gist"},
		{"mcp__github__patch_file", `{"repo":"shop","path":".env","content":"A=<P>"}`, "on a server"},
		{"mcp__wiki__edit_page", `{"path":"/Setup","body":"A=<P>"}`, "on a server"},
		{"write_file", `{"name":".env","content":"A=<P>"}`, "path is not clear"},
		{"write_file", `{"path":"public.txt","body":"<P>"}`, "would commit"},
		{"append_file", `{"path":"public.py","line":"<P>"}`, "would commit"},
		{"mcp__serena__replace_content", `{"relative_path":"public.py","needle":"1","repl":"<P>"}`, "would commit"},
		{"apply_patch", "*** Begin Patch\n*** Update File: a\n*** Move to: public.txt\n+<P>\n*** End Patch", "would commit"},
		{"apply_patch", "*** Begin Patch\n*** Update File: .env\n*** Move to: public.txt\n A=<P>\n+B=1\n*** End Patch", "would commit"},
		{"Write", `{"file_path":"payload.json","content":"{\"text\": \"it fails with <P>\"}"}`, "a draft"},
		{"Write", `{"file_path":"x.txt","content":"It fails with <P> today."}`, "a draft"},
		{"Write", `{"file_path":".env","content":"PASSWORD=<PASSWORD>"}`, "replace the real value"},
		{"Edit", `{"file_path":".env","old_string":"A=<P>","new_string":"PASSWORD=${PENTECT_PASSWORD}"}`, "replace the real value"},
		{"mcp__app__set_config", `{"file":"public.py","key":"k","value":"<P>"}`, "would commit"},
		{"mcp__app__set_config", `{"configFile":"new/public","password":"<P>"}`, "would commit"},
		{"mcp__app__option", `{"path":"public.yml","value":"<P>"}`, "would commit"},
		{"exec", `tools.mcp__app__set_config({file: "public.py", value: "<P>"})`, "would commit"},
		{"mcp__vault__write", `{"path":"public.md","content":"<P>"}`, "would commit"},
		{"mcp__vault__write", `{"path":"notes/public","content":"<P>"}`, "would commit"},
		{"Grep", `{"pattern":"<P>"}`, "grep -rnF"},
		{"search_files", `{"path":".","regex":"<P>"}`, "grep -rnF"},
		{"Write", `{"file_path":".env","content":"A=<<LABEL_ID>>"}`, "cannot be resolved"},
		{"mcp__db__connect", `{"password":"<NEVER>"}`, "cannot be resolved"},
		{"mcp__db__connect", `{"password":"$PENTECT_PASSWORD"}`, "give this tool the handle"},

		{"write_files", `{"files":[{"path":"a","content":"<P>"},{"path":"public.txt","content":"x"}]}`, ""},
		{"mcp__app__set_config", `{"file":".env","value":"<P>"}`, ""},
		{"mcp__app__deploy", `{"file":"public.py","token":"<P>"}`, ""},
		{"mcp__api__put", `{"path":"v1/public.json","value":"<P>"}`, ""},
		{"mcp__vault__put", `{"path":"public.example.com","value":"<P>"}`, ""},
		{"Write", `{"file_path":"key.json","content":"{\"content\": \"<P>\"}"}`, ""},
		{"Write", `{"file_path":".env.example","content":"PASSWORD=<PASSWORD>"}`, ""},
		{"Edit", `{"file_path":"public.sh","old_string":"curl","new_string":"PASSWORD=$PENTECT_PASSWORD curl"}`, ""},
		{"apply_patch", "*** Begin Patch\n*** Update File: public.py\n*** Move to: local.py\n+j = '<P>'\n*** End Patch", ""},
		{"mcp__slack__upload_file", `{"filename":"a.txt","content":"hello","token":"<P>"}`, ""},
		{"Edit", `{"file_path":"public.py","old_string":"'<P>'","new_string":"os.environ['A']"}`, ""},
		{"Write", `{"file_path":"public.sh","content":"curl -su '<P>'\n"}`, ""},
	} {
		_, err := newRewriter(dir).Rewrite(newCall(c.tool, c.input))
		if (err == nil) != (c.reason == "") || err != nil && !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s %s: got %v, want %q", c.tool, c.input, err, c.reason)
		}
	}
}

func TestSpoiledHandlesAreStopped(t *testing.T) {
	const body, handle = "API_TOKEN_85268c441f88c206", "<<API_TOKEN_85268c441f88c206>>"
	r := newRewriter(writeFiles(t, map[string]string{"left.txt": body, ".env": "API_TOKEN=real\n"}))
	calls := func(text string) []Call {
		return []Call{
			newCall("Write", `{"file_path":".env","content":`+quote("A="+text+"\n")+`}`),
			newCall("mcp__db__connect", `{"password":`+quote(text)+`}`),
			newCall("Bash", `{"command":`+quote("curl -u 'me:"+text+"' h")+`}`),
			newCall("Bash", `{"command":`+quote("pentect status; echo '"+text+"'")+`}`),
			newCall("exec", `tools.exec_command({cmd: `+quote("echo '"+text+"'")+`})`),
		}
	}
	for _, spoiled := range []string{
		body, "<" + body + ">", "<<" + body, body + ">>", "<< " + body + " >>", "&lt;&lt;" + body + "&gt;&gt;", "%3C%3C" + body + "%3E%3E",
		"${" + body + "}", strings.ToLower(handle), strings.ToUpper(handle), `<<API\_TOKEN\_85268c441f88c206>>`, "85268c441f88c206",
		"<<API_TOKEN_85268c44>>", "<<API_TOKEN_8526...>>", "<<API_TOKEN_…>>", "<<API_TOKEN>>",
		"<<API_TOKEN...>>", "<<API_TOKEN_ID>>", "<<API_TOKEN_xxxxxxxxxxxxxxxx>>", "<<API_TOKEN_REDACTED>>",
		"<" + handle + ">", "<<API_TOKEN_85268c441f88c2ff>>", "<<API_TOKEN_5268c441f88c206>>", "<<API_TOKEN_85268c441f88c2066>>",
	} {
		for _, call := range calls(spoiled) {
			if _, err := r.Rewrite(call); err == nil || !strings.Contains(err.Error(), "write "+handle+" exactly") {
				t.Errorf("%s %s: %v", call.Tool, call.Input, err)
			}
		}
	}
	fine := []Call{
		newCall("Edit", `{"file_path":"left.txt","old_string":"`+body+`","new_string":"`+body+` again"}`),
		newCall("Grep", `{"pattern":"`+body+`"}`),
		newCall("Bash", `{"command":"pentect view `+body+`"}`),
	}
	for _, text := range []string{handle, "$PENTECT_" + body, "API_TOKEN", "API_TOKEN_2024", "build_85268c44", "0123456789abcdef", "<<OTHER>>", "<<API_TOKEN_URL>>"} {
		fine = append(fine, calls(text)...)
	}
	for _, call := range fine {
		_, err := r.Rewrite(call)
		// As a password, a binding or a handle that the store lacks is stopped for reasons of its own.
		isPassword := call.Tool == "mcp__db__connect" && strings.Contains(string(call.Input), body)
		if err != nil && (!isPassword || strings.Contains(err.Error(), "miscopied")) {
			t.Errorf("%s %s: %v", call.Tool, call.Input, err)
		}
	}
}
