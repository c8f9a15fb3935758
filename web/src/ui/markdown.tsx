import "./markdown.css";
import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";

/** Parsing a paragraph can be quadratic. So it is parsed in pieces, and left as it is once a reply has had its time, in ms. */
const pieces = /[\s\S]{1,4000}(?:\n|$)|[\s\S]{1,4000}\s|[\s\S]{1,4000}/g;
const parsingTime = 1000;

class BoundedLexer extends Lexer {
  private deadline?: number;

  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    this.deadline ??= performance.now() + parsingTime;
    for (const piece of text.match(pieces) ?? []) {
      if (performance.now() < this.deadline) super.inlineTokens(piece, tokens);
      else tokens.push({ type: "text", raw: piece, text: piece });
    }
    return tokens;
  }
}

/** Shows an agent's Markdown. It is built as elements: HTML in it stays text, and images are not loaded. */
export function Markdown({ text }: { text: string }) {
  const content = useMemo(() => {
    try {
      return all(new BoundedLexer({ gfm: true, breaks: true }).lex(text));
    } catch {
      // Nesting that is too deep to parse.
      return <pre class="code">{text}</pre>;
    }
  }, [text]);
  return <div class="markdown">{content}</div>;
}

const all = (tokens: Token[]): ComponentChildren => tokens.map((token) => one(token as MarkedToken));

/** Only a web address can be followed. Any other target, such as a file's path, is shown beside its label. */
function link(target: string, labelText: string, label: ComponentChildren): ComponentChildren {
  if (/^https?:\/\//i.test(target)) {
    return (
      <a href={target} title={target} target="_blank" rel="noopener noreferrer">
        {label}
      </a>
    );
  }
  const isSaid = labelText.includes(target.replace(/^mailto:/, ""));
  return isSaid ? label : [label, " (", <code>{target}</code>, ")"];
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "hr":
    case "br":
      return h(token.type, null);
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, all(token.tokens));
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return <h3>{all(token.tokens)}</h3>;
    case "code":
      return <pre class="code">{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.text);
    case "link":
      // An address that stands for itself has no entities.
      if (token.text === token.href) return link(token.href, token.text, token.text);
      return link(decodeHTMLStrict(token.href), token.text, all(token.tokens));
    case "image":
      return link(decodeHTMLStrict(token.href), token.text || token.href, decodeHTMLStrict(token.text || token.href));
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "table":
      return (
        <table>
          {[token.header, ...token.rows].map((row) => (
            <tr>{row.map((cell) => h(cell.header ? "th" : "td", null, all(cell.tokens)))}</tr>
          ))}
        </table>
      );
    default:
      return token.raw;
  }
}
