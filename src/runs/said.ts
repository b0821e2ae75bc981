/** One message from a person, as a run receives it. */
export interface Said {
  messageId: string;
  /** Only what the sender wrote themselves. Forwarded words are a quote. */
  text: string;
  quotes: Quote[];
  attachments: Attachment[];
  /** It replaces the earlier message with this id. */
  edited?: boolean;
  /** Shared by the parts of an album, which arrive one by one. */
  album?: string;
}

/** Words that the sender did not write. They reach the model as untrusted context. */
export interface Quote {
  kind: "reply" | "forward" | "earlier";
  author: string;
  text: string;
}

export interface Attachment {
  kind: "photo" | "voice" | "document";
  /** Whatever the channel needs to download it later. */
  ref: string;
  name: string;
  mediaType?: string;
  sizeBytes?: number;
  /** Someone else made it, so its words are not the sender's own. */
  forwarded?: boolean;
}
