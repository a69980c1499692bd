//! Streams and events. All work is done by the time that its call returns, so nothing ever waits.

use super::{Call, Code, Process, Result, Stop};
use std::collections::HashMap;
use std::time::Instant;

#[derive(Default)]
pub struct Streams {
    /// Each stream's flags.
    flags: HashMap<u64, u32>,
    /// When each event was last recorded.
    events: HashMap<u64, Option<Instant>>,
    /// What the program has set with `cudaDeviceSetLimit`.
    pub limits: HashMap<u32, u64>,
}

impl Process<'_> {
    pub(super) fn stream_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, ..] = call.arguments;
        // The two APIs name these alike.
        let name = name.strip_prefix("cuda").or(name.strip_prefix("cu")).unwrap_or(name);
        match name {
            "StreamCreate" | "StreamCreateWithFlags" | "StreamCreateWithPriority" => {
                let stream = self.handle();
                let flags = if call.name == "cudaStreamCreate" { 0 } else { b as u32 };
                self.streams.flags.insert(stream, flags);
                self.put_u64(a, stream)
            }
            "StreamDestroy" => {
                Ok(self.streams.flags.remove(&a).map(drop).ok_or(Code::InvalidHandle)?)
            }
            "StreamGetFlags" => self.put_u32(b, self.streams.flags.get(&a).copied().unwrap_or(0)),
            "StreamGetId" => self.put_u64(b, a),
            "StreamGetPriority"
            | "StreamGetDevice"
            | "StreamIsCapturing"
            | "StreamGetCaptureInfo" => self.put_u32(b, 0),
            "DeviceGetStreamPriorityRange" | "CtxGetStreamPriorityRange" => {
                self.offer(a, &[0; 4]).and_then(|()| self.offer(b, &[0; 4]))
            }
            "DeviceSynchronize"
            | "ThreadSynchronize"
            | "CtxSynchronize"
            | "StreamSynchronize"
            | "StreamQuery"
            | "StreamSetAttribute"
            | "StreamAttachMemAsync" => Ok(()),
            "LaunchHostFunc" => Ok(self.program.call(b, [c, 0, 0]).map(drop)?),
            "StreamAddCallback" => Ok(self.program.call(b, [a, 0, c]).map(drop)?),

            "EventCreate" | "EventCreateWithFlags" => {
                let event = self.handle();
                self.streams.events.insert(event, None);
                self.put_u64(a, event)
            }
            "EventDestroy" => {
                Ok(self.streams.events.remove(&a).map(drop).ok_or(Code::InvalidHandle)?)
            }
            "EventRecord" | "EventRecordWithFlags" => {
                *self.event(a)? = Some(Instant::now());
                Ok(())
            }
            "EventSynchronize" | "EventQuery" => self.event(a).map(drop),
            "StreamWaitEvent" => self.event(b).map(drop),
            "EventElapsedTime" => {
                let (start, end) =
                    (*self.event(b)?).zip(*self.event(c)?).ok_or(Code::InvalidHandle)?;
                let seconds = (end - start).as_secs_f32() - (start - end).as_secs_f32();
                self.put_u32(a, (1e3 * seconds).to_bits())
            }
            _ => Err(Stop::Unknown),
        }
    }

    fn event(&mut self, event: u64) -> Result<&mut Option<Instant>> {
        Ok(self.streams.events.get_mut(&event).ok_or(Code::InvalidHandle)?)
    }
}
