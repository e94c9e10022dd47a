//! Times the instances of a template, and saves the fastest.

use super::{
    file::{Choices, Model, TableFile, source_hash},
    timing::{Timing, time_in_turns},
};
use crate::{cudarc_api::CudaStream, device::Device, error::Error, handle::Instances};
use ptx_manifest::decode_text;
use std::{fs, io, path::Path, sync::Arc};

/// Finds the fastest instance for each size on one GPU.
///
/// Every hole is tuned, so each must take numbers, and all instances must do the same job.
#[derive(Debug)]
pub struct Tuner<S, const N: usize> {
    stream: Arc<CudaStream>,
    instances: Instances<S, N>,
    choices: Choices<N>,
}

/// What became of one instance in [`Tuner::measure`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// Its result was right, and it took this long.
    Timed(Timing),
    /// The check rejected its result.
    Rejected,
    /// It could not be launched.
    Failed(Error),
}

impl<S, const N: usize> Tuner<S, N> {
    /// A tuner for the stream's GPU that has measured nothing yet.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidUse`] unless the build script has `.tunable(true)`.
    pub fn new(stream: &Arc<CudaStream>, instances: Instances<S, N>) -> Result<Self, Error> {
        source_hash(instances.table)?;
        Ok(Self {
            stream: Arc::clone(stream),
            instances,
            choices: Choices::new(),
        })
    }

    /// Notes the fastest right instance for `size`, and lists all outcomes, the fastest first.
    ///
    /// `launch` runs each instance once on new data from `prepare`, so that none gets credit for
    /// another's result. Those that `is_right` accepts are timed in turns, as by [`time`](crate::time).
    ///
    /// # Errors
    ///
    /// [`Error::InvalidUse`] if no instance is left, [`Error::Fault`] if one faults, and the errors
    /// of `prepare`, `is_right` and [`time`](crate::time).
    pub fn measure<T>(
        &mut self,
        size: u64,
        mut prepare: impl FnMut() -> Result<T, Error>,
        mut launch: impl FnMut([i128; N], &mut T) -> Result<(), Error>,
        mut is_right: impl FnMut(&T) -> Result<bool, Error>,
    ) -> Result<Vec<([i128; N], Outcome)>, Error> {
        let mut outcomes = Vec::new();
        let mut right = Vec::new();
        for values in self.instances.values() {
            let mut data = prepare()?;
            let launched = launch(values, &mut data);
            self.stream.synchronize()?;
            match launched {
                Ok(()) if is_right(&data)? => right.push(values),
                Ok(()) => outcomes.push((values, Outcome::Rejected)),
                Err(error) => outcomes.push((values, Outcome::Failed(error))),
            }
        }
        if right.is_empty() {
            let reason = format!("no instance is right for the size {size}: {outcomes:?}");
            return Err(Error::invalid_use(self.instances.table.symbol, reason));
        }

        let mut data = prepare()?;
        let timings = time_in_turns(&self.stream, right.len(), |at| launch(right[at], &mut data))?;
        let mut timed = Vec::from_iter(right.into_iter().zip(timings));
        timed.sort_by_key(|(_, timing)| timing.median);
        let (fastest, _) = timed[0];
        self.choices.insert(size, fastest);
        let timed = timed
            .into_iter()
            .map(|(values, timing)| (values, Outcome::Timed(timing)));
        Ok(timed.chain(outcomes).collect())
    }

    /// Writes the table to a file, in place of this GPU's entries there.
    ///
    /// Those of other GPUs stay, unless the kernels' code has changed since they were tuned.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidUse`] if nothing was measured, or if the file cannot be written or holds
    /// anything but a whole table for this symbol. It is then left as it is.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let instances = self.instances.table;
        let refuse =
            |reason: &dyn ToString| Error::invalid_use(&path.to_string_lossy(), reason.to_string());
        if self.choices.is_empty() {
            return Err(refuse(&"there is nothing to save; call `measure` first"));
        }
        let old_text = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| refuse(&error))?,
        };
        let mut file = TableFile::parse(&decode_text(&old_text), instances)?;
        if file.source_hash != instances.source_hash {
            file.source_hash = instances.source_hash.into();
            file.models.clear();
        }
        let model = Model::of(Device::of(self.stream.context())?);
        file.models.insert(model, self.choices.clone());

        // A write that fails halfway must not cost the other GPUs' entries.
        let draft = path.with_extension(format!("{}.tmp", std::process::id()));
        let written = fs::write(&draft, file.text(instances));
        written
            .and_then(|()| fs::rename(&draft, path))
            .map_err(|error| refuse(&error))
    }
}
