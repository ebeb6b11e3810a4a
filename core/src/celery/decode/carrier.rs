//! What holds a task's headers and properties.

use crate::Result;
use crate::value::Value;
use crate::value::json::{Bookmark, Document, Node};

pub(super) enum Carrier {
    Amqp { headers: Value, properties: Value },
    Kombu(Envelope),
}

#[derive(Clone, Copy)]
pub(super) enum Section {
    Headers,
    Properties,
}

/// kombu's envelope, with its parts looked up once.
pub(super) struct Envelope {
    pub document: Document,
    body: Option<Bookmark>,
    content_type: Option<Bookmark>,
    sections: [Option<Bookmark>; 2],
}

impl Envelope {
    pub fn new(document: Document) -> Self {
        let parts = document.root().get_each(["body", "content-type", "headers", "properties"]);
        let [body, content_type, sections @ ..] = parts.map(|part| part.map(Node::bookmark));
        Self { document, body, content_type, sections }
    }

    pub fn body(&self) -> Option<&str> {
        self.document.at(self.body?).as_str()
    }

    pub fn section(&self, section: Section) -> Option<Node<'_>> {
        Some(self.document.at(self.sections[section as usize]?))
    }
}

impl Carrier {
    /// A section, as AMQP or else as the envelope has it.
    fn find(&self, section: Section) -> (Option<&Value>, Option<Node<'_>>) {
        match (self, section) {
            (Self::Amqp { headers, .. }, Section::Headers) => (Some(headers), None),
            (Self::Amqp { properties, .. }, Section::Properties) => (Some(properties), None),
            (Self::Kombu(envelope), _) => (None, envelope.section(section)),
        }
    }

    pub fn get(&self, section: Section, key: &str) -> Option<Value> {
        match self.find(section) {
            (Some(map), _) => map.get(key).cloned(),
            (_, node) => node?.present(key)?.to_value().ok(),
        }
    }

    pub fn text(&self, section: Section, key: &str) -> Option<&str> {
        match self.find(section) {
            (Some(map), _) => map.get(key)?.as_str(),
            (_, node) => node?.get(key)?.as_str(),
        }
    }

    pub fn section(&self, section: Section) -> Result<Value> {
        let value = match self.find(section) {
            (Some(map), _) => map.clone(),
            (_, node) => node.map(Node::to_value).transpose()?.into(),
        };
        Ok(if let Value::Map(_) = value { value } else { Value::Map(Vec::new()) })
    }

    /// The content type, and where it is kept.
    pub fn content_type(&self) -> (Option<&str>, &'static str) {
        match self {
            Self::Amqp { .. } => (self.text(Section::Properties, "content_type"), "properties.content_type"),
            Self::Kombu(Envelope { document, content_type, .. }) => {
                (content_type.and_then(|mark| document.at(mark).as_str()), "content-type")
            }
        }
    }
}
