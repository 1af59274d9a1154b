//! Why an EtcdPolicy did not load.

use crate::trust::Refusal;
use quorate_sandbox::LoadError;

pub struct Failure {
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    InvalidSpec,
    FetchFailed,
    WrongDigest,
    ModuleTooLarge,
    InvalidModule,
    WrongHook,
    InvalidSettings,
    Unsigned,
    SignedByAnotherKey,
    AlteredAfterSigning,
    RegistryNotAllowed,
    SourceNotAllowed,
}

impl Failure {
    pub fn new(reason: Reason, message: impl ToString) -> Self {
        Self { reason, message: message.to_string() }
    }

    /// A source can refuse a module that it has found, when that is too large to fetch or is not signed.
    pub fn of_fetch(error: anyhow::Error) -> Self {
        let error = match error.downcast::<Refusal>() {
            Ok(refusal) => return refusal.into(),
            Err(error) => error,
        };
        match error.downcast::<LoadError>() {
            Ok(refusal) => refusal.into(),
            Err(error) => Self::new(Reason::FetchFailed, format!("{error:#}")),
        }
    }

    /// Whether trying again can help, though neither the spec nor the module has changed.
    pub fn is_transient(&self) -> bool {
        let may_yet_be_signed =
            matches!(self.reason, Reason::Unsigned | Reason::SignedByAnotherKey | Reason::AlteredAfterSigning);
        self.reason == Reason::FetchFailed || may_yet_be_signed
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let reason = match refusal {
            Refusal::Unsigned(_) => Reason::Unsigned,
            Refusal::SignedByAnotherKey(_) => Reason::SignedByAnotherKey,
            Refusal::Altered(_) => Reason::AlteredAfterSigning,
            Refusal::RegistryNotAllowed { .. } => Reason::RegistryNotAllowed,
            Refusal::SourceNotAllowed(_) => Reason::SourceNotAllowed,
        };
        Self::new(reason, refusal)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        let reason = match error {
            LoadError::TooLarge { .. } => Reason::ModuleTooLarge,
            LoadError::WrongHook { .. } => Reason::WrongHook,
            LoadError::Settings(_) | LoadError::Failed(_) | LoadError::UnknownFacts(_) => Reason::InvalidSettings,
            LoadError::Engine(_)
            | LoadError::NotWasm
            | LoadError::Invalid(_)
            | LoadError::Imports(_)
            | LoadError::NoHook
            | LoadError::UnknownInterface(_) => Reason::InvalidModule,
        };
        Self::new(reason, error)
    }
}

impl Reason {
    /// As the Ready condition gives it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidSpec => "InvalidSpec",
            Self::FetchFailed => "FetchFailed",
            Self::WrongDigest => "WrongDigest",
            Self::ModuleTooLarge => "ModuleTooLarge",
            Self::InvalidModule => "InvalidModule",
            Self::WrongHook => "WrongHook",
            Self::InvalidSettings => "InvalidSettings",
            Self::Unsigned => "Unsigned",
            Self::SignedByAnotherKey => "SignedByAnotherKey",
            Self::AlteredAfterSigning => "AlteredAfterSigning",
            Self::RegistryNotAllowed => "RegistryNotAllowed",
            Self::SourceNotAllowed => "SourceNotAllowed",
        }
    }
}
