//! Work that is done once when one run looks at many contexts.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;

use crate::Context;

#[derive(Default)]
pub struct Memo(RefCell<HashMap<(TypeId, String), Box<dyn Any>>>);

impl Context<'_> {
    /// The value of this type for `key`, which must name everything that it depends on.
    /// A run that changes files has no memo, and computes the value each time.
    pub fn memoized<T: Clone + 'static>(&self, key: &str, compute: impl FnOnce() -> T) -> T {
        let Some(Memo(values)) = self.memo else {
            return compute();
        };
        let key = (TypeId::of::<T>(), key.to_owned());
        if let Some(value) = values.borrow().get(&key).and_then(|it| it.downcast_ref()) {
            return T::clone(value);
        }
        let value = compute();
        values.borrow_mut().insert(key, Box::new(value.clone()));
        value
    }
}
