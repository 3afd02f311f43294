//! One streamed request to a model, in its provider's dialect. genai's types stay in this file.

use std::time::Duration;

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, MessageContent,
    ReasoningEffort, StopReason, StreamEnd, Tool, ToolCall, ToolChoice, ToolResponse,
};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Error, ModelIden, ServiceTarget};
use serde_json::{Value, json};

use super::conversation::{Call, Message, Said, Turn, Usage};
use super::provider::{Dialect, Model};
use crate::limits::{self, API_ANSWER_BYTES};
use crate::net::{self, Transport};
use crate::text;

/// A local model can read a long prompt for minutes before its first word.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

pub struct Request<'a> {
    pub prompt: &'a str,
    /// As MCP objects.
    pub tools: &'a [Value],
    pub turns: &'a [Turn],
    /// The model must answer in words.
    pub is_last: bool,
}

pub struct Response {
    pub said: Said,
    pub usage: Usage,
    /// Why the provider ended it early, if it did.
    pub cut_by: Option<&'static str>,
}

pub enum Miss {
    /// Asking again may help, after the wait that the provider named.
    Passing(String, Option<Duration>),
    /// The request is more than the model's context holds.
    TooLong(String),
    Lasting(String),
}

pub async fn exchange(
    transport: &Transport,
    model: &Model,
    request: &Request<'_>,
    on_text: &mut dyn FnMut(&str),
) -> Result<Response, Miss> {
    let http = transport.client_for(&model.base_url).map_err(Miss::Lasting)?.clone();
    let explain = |error| explain(model, error);
    let client = Client::builder().with_reqwest(http).build().map_err(explain)?;
    let options = options(model.dialect, request);
    let started = client.exec_chat_stream(target(model), chat_request(model, request), Some(&options));
    let mut stream = started.await.map_err(explain)?.stream;
    let mut received = 0;
    while let Some(event) = stream.next().await {
        match event.map_err(explain)? {
            ChatStreamEvent::Chunk(chunk) => {
                received += chunk.content.len();
                on_text(&chunk.content);
            }
            // For these two dialects genai makes up an end when the stream merely stops.
            ChatStreamEvent::End(StreamEnd { captured_stop_reason: None, .. })
                if matches!(model.dialect, Dialect::OpenaiResponses | Dialect::Google) => {}
            ChatStreamEvent::End(end) => return Ok(response(end)),
            _ => received += 1,
        }
        if received > API_ANSWER_BYTES {
            return Err(Miss::Lasting(format!("its answer is {}", limits::over(API_ANSWER_BYTES))));
        }
    }
    // A web page, or another dialect's stream, gives only the event that genai starts with.
    let hint = if received > 1 { "" } else { " before it began. If that lasts, check sdk and base_url" };
    Err(Miss::Passing(format!("its answer broke off{hint}"), None))
}

fn target(model: &Model) -> ServiceTarget {
    let adapter = match model.dialect {
        Dialect::OpenaiCompletions => AdapterKind::OpenAI,
        Dialect::OpenaiResponses => AdapterKind::OpenAIResp,
        Dialect::Anthropic => AdapterKind::Anthropic,
        Dialect::Google => AdapterKind::Gemini,
    };
    ServiceTarget {
        endpoint: Endpoint::from_owned(model.base_url.as_str()),
        // genai sends no request without some key.
        auth: AuthData::Key(
            model.key.as_ref().map_or_else(|| "none".into(), |(key, _)| key.for_model_client()),
        ),
        model: ModelIden::new(adapter, model.name.as_str()),
    }
}

fn options(dialect: Dialect, request: &Request) -> ChatOptions {
    let is_openai = matches!(dialect, Dialect::OpenaiCompletions | Dialect::OpenaiResponses);
    ChatOptions {
        tool_choice: (request.is_last && !request.tools.is_empty()).then_some(ToolChoice::None),
        // This sends nothing, and stops genai from reading the end of a name such as `qwen3-max` as an effort.
        reasoning_effort: is_openai.then_some(ReasoningEffort::Budget(0)),
        ..ChatOptions::default()
    }
    .with_capture_content(true)
    .with_capture_tool_calls(true)
    .with_capture_usage(true)
    // Anthropic wants its thinking back. For the others this would ask for thinking, which some models refuse.
    .with_capture_reasoning_content(dialect == Dialect::Anthropic)
    .with_stream_header_timeout(LONGEST_SILENCE)
    .with_stream_read_timeout(LONGEST_SILENCE)
}

fn chat_request(model: &Model, request: &Request) -> ChatRequest {
    let mut messages = vec![ChatMessage::system(request.prompt)];
    for turn in request.turns {
        let mut asked: Vec<ToolCall> = Vec::new();
        for message in &turn.messages {
            messages.push(match message {
                Message::Person(words) => ChatMessage::user(words.as_str()),
                Message::Model(said) => {
                    let content = replayed(said, turn.model == model.full_name, messages.len());
                    asked = content.tool_calls().into_iter().cloned().collect();
                    ChatMessage::assistant(content)
                }
                Message::Answers(answers) => {
                    let answer = |(call, answer)| ToolResponse::from_tool_call(call, answer);
                    asked.iter().zip(answers).map(answer).collect::<Vec<_>>().into()
                }
            });
        }
    }
    // The others cache a repeated start by themselves.
    if model.dialect == Dialect::Anthropic {
        for index in [0, messages.len() - 1] {
            messages[index].options = Some(CacheControl::Ephemeral.into());
        }
    }
    let tool = |tool: &Value| Tool {
        // The Responses API would otherwise make every optional argument required.
        strict: (model.dialect == Dialect::OpenaiResponses).then_some(false),
        ..Tool::new(tool["name"].as_str().unwrap_or_default())
            .with_description(tool["description"].as_str().unwrap_or_default())
            .with_schema(tool["inputSchema"].clone())
    };
    let tools = (!request.tools.is_empty()).then(|| request.tools.iter().map(tool).collect());
    ChatRequest { tools, ..ChatRequest::new(messages) }
}

/// A model's message in a shape that every provider takes, whatever the model got wrong in it.
/// Another model's ids and signatures would be refused, so they are replaced and dropped.
fn replayed(said: &Said, is_own: bool, place: usize) -> MessageContent {
    let thoughts = is_own.then(|| serde_json::from_value(said.thoughts.clone()).ok()).flatten();
    let mut parts: Vec<ContentPart> = thoughts.unwrap_or_default();
    match said.text.trim() {
        "" if said.calls.is_empty() => parts.push("[No answer.]".into()),
        "" => {}
        _ => parts.push(said.text.as_str().into()),
    }
    for (index, call) in said.calls.iter().enumerate() {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        let name: String = call.name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(64).collect();
        let keeps_id = is_own && !call.id.is_empty();
        parts.push(ContentPart::ToolCall(ToolCall {
            call_id: if keeps_id { call.id.clone() } else { format!("call_{place}_{index}") },
            fn_name: if name.is_empty() { "unnamed".into() } else { name },
            fn_arguments: if call.arguments.is_object() { call.arguments.clone() } else { json!({}) },
            thought_signatures: call.signatures.clone().filter(|_| is_own),
        }));
    }
    MessageContent::from_parts(parts)
}

fn response(end: StreamEnd) -> Response {
    let (mut said, mut thoughts) = (Said::default(), Vec::new());
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => said.text += &text,
            ContentPart::ToolCall(call) => said.calls.push(Call {
                id: call.call_id,
                name: call.fn_name,
                // That is how models call a tool that takes nothing.
                arguments: if call.fn_arguments.is_null() || call.fn_arguments == "" {
                    json!({})
                } else {
                    call.fn_arguments
                },
                signatures: call.thought_signatures,
            }),
            thought => thoughts.push(thought),
        }
    }
    said.thoughts = json!(thoughts);
    let counted = end.captured_usage.unwrap_or_default();
    let tokens = |count: Option<i32>| count.and_then(|count| count.try_into().ok()).unwrap_or(0);
    let usage = Usage {
        requests: 1,
        input: tokens(counted.prompt_tokens),
        cached: tokens(counted.prompt_tokens_details.and_then(|details| details.cached_tokens)),
        output: tokens(counted.completion_tokens),
    };
    let cut_by = match end.captured_stop_reason {
        Some(StopReason::MaxTokens(_)) => Some("its limit on length"),
        Some(StopReason::ContentFilter(_)) => Some("its provider's filter"),
        _ => None,
    };
    Response { said, usage, cut_by }
}

fn explain(model: &Model, error: Error) -> Miss {
    match error {
        Error::WebStream { error, .. } => match error.downcast::<Error>() {
            Ok(inner) => explain(model, *inner),
            Err(error) => {
                let (host, cause) = (model.base_url.authority(), net::root_cause(&*error));
                Miss::Passing(format!("the connection to {host} failed ({cause})"), None)
            }
        },
        Error::HttpError { status, body, headers, .. } => {
            let words = format!("it answered {}: {}", status.as_u16(), own_words(&body));
            let key = model.key.as_ref().map_or("No key was sent: set api_key_env".into(), |(_, source)| {
                format!("Check the key in {source}")
            });
            match status.as_u16() {
                408 | 409 | 429 | 500.. if !is_about_length(&body) => {
                    Miss::Passing(words, net::retry_after(&headers))
                }
                status @ 300..=399 => Miss::Lasting(format!(
                    "it answered {status}, and no redirect is followed. Put the final address in base_url"
                )),
                401 | 403 => Miss::Lasting(format!("{words}. {key}")),
                404 => Miss::Lasting(format!(
                    "{words}. Check the model's name, and the provider's sdk and base_url"
                )),
                status if status == 413 || is_about_length(&body) => Miss::TooLong(words),
                _ => Miss::Lasting(words),
            }
        }
        Error::ChatResponse { body, .. } => reported(&body.to_string()),
        Error::StreamParse { serde_error, .. } => reported(&serde_error.to_string()),
        other => Miss::Lasting(text::one_line(&other.to_string())),
    }
}

/// For an error that came inside the stream.
fn reported(body: &str) -> Miss {
    let words = format!("its answer broke off: {}", own_words(body));
    if is_about_length(body) { Miss::TooLong(words) } else { Miss::Passing(words, None) }
}

/// No dialect has a code for this that all its servers use.
fn is_about_length(body: &str) -> bool {
    let body = body.to_lowercase().replace('_', " ");
    ["context length", "context size", "context window", "prompt is too long", "input token count"]
        .iter()
        .any(|words| body.contains(words))
}

/// The whole text, since a key that it quotes must be masked before anything is cut.
fn own_words(body: &str) -> String {
    let json = crate::json::parse(body.as_bytes()).unwrap_or_default();
    let message =
        [&json["error"]["message"], &json["message"], &json["error"]].into_iter().find_map(Value::as_str);
    text::one_line(message.unwrap_or(body)).trim_end_matches('.').to_owned()
}
