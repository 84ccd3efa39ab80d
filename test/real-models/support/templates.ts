/** Chat templates in the ChatML style. Each server works out from its template whether and how a model calls tools. */

export const GO_TEMPLATES = {
  withTools: `{{ with .Tools }}<|im_start|>system
{{ range $.Tools }}{{ . }}
{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ if eq .Role "tool" }}<tool_response>{{ .Content }}</tool_response>{{ else }}{{ .Content }}{{ end }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`,
  plain: `{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
`,
};

const JINJA_PROMPT = String.raw`{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`;

export const JINJA_TEMPLATES = {
  withTools: String.raw`{%- if tools %}{{ '<|im_start|>system\n' }}
  {%- for tool in tools %}{{ (tool | tojson) + '\n' }}{% endfor %}{{ '<|im_end|>\n' }}
{%- endif %}
{%- for message in messages %}{{ '<|im_start|>' + message.role + '\n' }}
  {%- if message.role == 'tool' %}{{ '<tool_response>' + message.content + '</tool_response>' }}
  {%- else %}{{ message.content or '' }}{% endif %}
  {%- for call in message.tool_calls or [] %}
    {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
    {{- (call.function.arguments | tojson) + '}\n</tool_call>' }}
  {%- endfor %}{{ '<|im_end|>\n' }}
{%- endfor %}${JINJA_PROMPT}`,
  plain: String.raw`{%- for message in messages %}
  {{- '<|im_start|>' + message.role + '\n' + (message.content or '') + '<|im_end|>\n' }}
{%- endfor %}${JINJA_PROMPT}`,
};
