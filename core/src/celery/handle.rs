use std::sync::Arc;

use crate::value::json::Node;
use crate::value::{Limits, Source, Value};
use crate::{Error, Result};

/// Names the results of a task or workflow. It is plain data, and cheap to clone.
#[derive(Clone, Debug)]
pub struct Handle {
    pub(super) shape: Shape,
    earlier: Option<Arc<Earlier>>,
}

/// What a [`Handle`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    /// One task.
    Task,
    /// Work done side by side; its result is the list of theirs.
    Group,
    /// Work done in turn; its result is the last one. A chord is a chain of its group and its body.
    Chain,
}

impl HandleKind {
    /// `task`, `group` or `chain`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Group => "group",
            Self::Chain => "chain",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Task {
        id: Arc<str>,
        ignores_result: bool,
    },
    Group {
        id: Arc<str>,
        members: Arc<[Shape]>,
    },
    /// Never empty.
    Chain(Arc<[Shape]>),
}

/// The steps that must succeed before a part of a workflow starts. Workers do not pass on every kind of failure.
#[derive(Debug)]
struct Earlier {
    chain: Arc<[Shape]>,
    steps: usize,
    outer: Option<Arc<Earlier>>,
}

/// The id of the task that passes a group's results on, where the workflow has no task of its own to do so.
pub(super) fn relay_id(group_id: &str) -> String {
    [group_id, ".relay"].concat()
}

impl Handle {
    /// The handle of the task with this id, whoever sent it.
    pub fn task(id: &str) -> Self {
        Self::whole(Shape::Task { id: id.into(), ignores_result: false })
    }

    pub(super) fn whole(shape: Shape) -> Self {
        Self { shape, earlier: None }
    }

    /// The id of the task or group, or of a chain's last step.
    pub fn id(&self) -> &str {
        self.shape.id()
    }

    /// Whether this is a task, a group or a chain.
    pub fn kind(&self) -> HandleKind {
        self.shape.kind()
    }

    /// A chain's steps or a group's members; none for a task.
    pub fn parts(&self) -> Vec<Self> {
        let part = |(index, shape): (usize, &Shape)| {
            let earlier = match &self.shape {
                Shape::Chain(chain) if index > 0 => {
                    Some(Arc::new(Earlier { chain: chain.clone(), steps: index, outer: self.earlier.clone() }))
                }
                _ => self.earlier.clone(),
            };
            Self { shape: shape.clone(), earlier }
        };
        self.shape.parts().iter().enumerate().map(part).collect()
    }

    /// The ids of the tasks in this work.
    pub fn task_ids(&self) -> Vec<Arc<str>> {
        self.ids_of(HandleKind::Task)
    }

    /// The ids of the groups in this work.
    pub fn group_ids(&self) -> Vec<Arc<str>> {
        self.ids_of(HandleKind::Group)
    }

    /// The ids of the tasks that may have been added after those groups.
    pub fn relay_ids(&self) -> Vec<Arc<str>> {
        self.shape.relay_ids()
    }

    fn ids_of(&self, kind: HandleKind) -> Vec<Arc<str>> {
        let mut ids = Vec::new();
        self.shape.collect_ids(kind, &mut ids);
        ids
    }

    /// The steps that come before this work, when it is a part of a workflow.
    pub(super) fn earlier_steps(&self) -> impl Iterator<Item = &Shape> {
        std::iter::successors(self.earlier.as_deref(), |earlier| earlier.outer.as_deref())
            .flat_map(|earlier| &earlier.chain[..earlier.steps])
    }

    /// The handle as a value: the bare id of a lone task, or else a map with `id`, `kind` and `parts`.
    pub fn to_value(&self) -> Value {
        if self.earlier.is_none() {
            return self.shape.to_value();
        }
        let mut entries = self.shape.entries();
        entries.push(("after", Value::list(self.earlier_steps().map(Shape::to_value))));
        Value::map(entries)
    }

    /// Whether its [id](Self::id) is all there is to it.
    pub fn is_only_an_id(&self) -> bool {
        self.earlier.is_none() && matches!(self.shape, Shape::Task { ignores_result: false, .. })
    }

    /// The reverse of [`Self::to_value`].
    pub fn read<'a>(source: &impl Source<'a>) -> Result<Self> {
        let value = Value::collect(source, Limits::DEEPEST)?;
        let earlier = value.get("after").map(|after| Shape::read_all(after.items())).transpose()?;
        let earlier = earlier.map(|chain| Arc::new(Earlier { steps: chain.len(), chain, outer: None }));
        Ok(Self { shape: Shape::read(&value)?, earlier })
    }
}

impl Shape {
    pub fn id(&self) -> &str {
        match self {
            Self::Task { id, .. } | Self::Group { id, .. } => id,
            Self::Chain(_) => self.last().id(),
        }
    }

    /// The task or group whose result is this work's.
    pub fn last(&self) -> &Self {
        match self {
            Self::Chain(steps) => steps.last().expect("a chain has a step").last(),
            _ => self,
        }
    }

    fn kind(&self) -> HandleKind {
        match self {
            Self::Task { .. } => HandleKind::Task,
            Self::Group { .. } => HandleKind::Group,
            Self::Chain(_) => HandleKind::Chain,
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Task { .. } => &[],
            Self::Group { members: parts, .. } | Self::Chain(parts) => parts,
        }
    }

    pub fn collect_ids(&self, kind: HandleKind, ids: &mut Vec<Arc<str>>) {
        if let (Self::Task { id, .. } | Self::Group { id, .. }, true) = (self, self.kind() == kind) {
            ids.push(id.clone());
        }
        self.parts().iter().for_each(|part| part.collect_ids(kind, ids));
    }

    pub fn relay_ids(&self) -> Vec<Arc<str>> {
        let mut groups = Vec::new();
        self.collect_ids(HandleKind::Group, &mut groups);
        groups.iter().map(|id| relay_id(id).into()).collect()
    }

    fn entries(&self) -> Vec<(&'static str, Value)> {
        let rest = match self {
            Self::Task { ignores_result, .. } => ("ignoresResult", (*ignores_result).into()),
            _ => ("parts", Value::list(self.parts().iter().map(Self::to_value))),
        };
        vec![("id", self.id().into()), ("kind", self.kind().name().into()), rest]
    }

    fn to_value(&self) -> Value {
        match self {
            Self::Task { id, ignores_result: false } => (**id).into(),
            _ => Value::map(self.entries()),
        }
    }

    fn read(value: &Value) -> Result<Self> {
        let text = |key| value.get(key).and_then(Value::as_str);
        let parts = value.get("parts").map(Value::items).unwrap_or_default();
        let ignores_result = value.get("ignoresResult") == Some(&Value::Bool(true));
        match (text("kind"), value.as_str().or(text("id")).filter(|id| !id.is_empty())) {
            (None | Some("task"), Some(id)) => Ok(Self::Task { id: id.into(), ignores_result }),
            (Some("group"), Some(id)) => Ok(Self::Group { id: id.into(), members: Self::read_all(parts)? }),
            (Some("chain"), _) if !parts.is_empty() => Ok(Self::Chain(Self::read_all(parts)?)),
            _ => Err(Error::input("expected a task id, or a handle that a send returned")),
        }
    }

    fn read_all(values: &[Value]) -> Result<Arc<[Self]>> {
        values.iter().map(Self::read).collect()
    }

    /// Python's `result.as_tuple()`: `[[id, parent], members]`.
    pub fn to_result_tuple(&self) -> Value {
        let members = match self.last() {
            Self::Group { members, .. } => Value::list(members.iter().map(Self::to_result_tuple)),
            _ => Value::Null,
        };
        Value::list([Value::list([self.id().into(), Value::Null]), members])
    }

    /// The reverse of [`Self::to_result_tuple`], which also follows the parents that Python writes.
    pub fn from_result_tuple(tuple: Node<'_>) -> Option<Self> {
        let mut pair = tuple.items()?;
        let (mut id_and_parent, members) = (pair.next()?.items()?, pair.next()?);
        let id = id_and_parent.next()?.as_str()?.into();
        let own = match members.items() {
            Some(members) => Self::Group { id, members: members.map(Self::from_result_tuple).collect::<Option<_>>()? },
            None => Self::Task { id, ignores_result: false },
        };
        Some(match id_and_parent.next().and_then(Self::from_result_tuple) {
            Some(parent) => Self::Chain([parent, own].into()),
            None => own,
        })
    }
}
