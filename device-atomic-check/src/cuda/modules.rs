//! Modules, and the kernels and variables in them.

use super::{Call, Code, Process, Result, Stop, card, refusal};
use crate::image;
use device_atomic_sim::Report;
use device_atomic_sim::ptx::{Instance, Kernel, Module};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// The images that have been decoded. Every schedule loads the same ones.
#[derive(Default)]
pub struct Cache(Mutex<HashMap<Vec<u8>, Arc<Module>>>);

impl Cache {
    fn module(&self, image: Vec<u8>) -> Result<Arc<Module>> {
        let mut modules = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = modules.get(&image) {
            return Ok(module.clone());
        }
        let module = Arc::new(Module::parse(&image::ptx(&image).map_err(Report::from)?)?);
        modules.insert(image, module.clone());
        Ok(module)
    }
}

pub struct Modules<'a> {
    cache: &'a Cache,
    images: HashMap<u64, Image>,
    /// Keyed by a handle of the driver's, or by the address of the runtime's stub.
    functions: HashMap<u64, Entry>,
    /// Keyed by the address of the host's twin of the variable.
    symbols: HashMap<u64, (u64, String)>,
}

enum Image {
    /// The runtime registers every image at the start. Most are never used, so none is read yet.
    Registered(u64),
    Loaded {
        instance: Instance,
        sm: u32,
        origin: Option<u64>,
    },
}

struct Entry {
    image: u64,
    name: Name,
    /// What the program has set.
    most_dynamic_bytes: Option<u32>,
}

#[derive(Clone)]
enum Name {
    Read(String),
    /// A program may register thousands of kernels, and asking for each name would slow its start.
    At(u64),
}

/// A kernel, with what CUDA knows of it.
pub struct Function {
    pub kernel: Kernel,
    pub most_dynamic_bytes: u32,
    sm: u32,
}

impl<'a> Modules<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, images: HashMap::new(), functions: HashMap::new(), symbols: HashMap::new() }
    }
}

const MAX_DYNAMIC_SHARED: u32 = 8;
const REQUIRED_CLUSTER: Range<u32> = 11..14;

impl Function {
    /// By the numbers of `CUfunction_attribute`.
    fn attribute(&self, attribute: u32) -> u32 {
        let cluster = self.kernel.required_cluster();
        match attribute {
            0 => self.kernel.max_threads(),
            1 => self.kernel.static_shared_bytes() as u32,
            // So few registers never limit the occupancy.
            4 => 32,
            5 => self.sm,
            6 => image::SM,
            MAX_DYNAMIC_SHARED => self.most_dynamic_bytes,
            10 => cluster.is_some().into(),
            11..14 => cluster.map_or(0, |size| size[(attribute - REQUIRED_CLUSTER.start) as usize]),
            _ => 0,
        }
    }

    /// A `cudaFuncAttributes`, as far as its last field that is not reserved.
    fn attributes(&self) -> Vec<u8> {
        let sizes = [1, 2, 3].map(|attribute| u64::from(self.attribute(attribute)).to_ne_bytes());
        let numbers = [0].into_iter().chain(4..16).flat_map(|it| self.attribute(it).to_ne_bytes());
        sizes.into_iter().flatten().chain(numbers).collect()
    }
}

impl Process<'_> {
    pub(super) fn module_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, d, ..] = call.arguments;
        match name {
            "__cudaRegisterFunction" => {
                let entry = Entry { image: a, name: Name::At(d), most_dynamic_bytes: None };
                self.modules.functions.insert(b, entry);
                Ok(())
            }
            "__cudaRegisterVar" => {
                self.modules.symbols.insert(b, (a, self.program.read_name(d)?));
                Ok(())
            }
            "__cudaRegisterManagedVar" => {
                let name = self.program.read_name(d)?;
                let range = self.variable(a, &name)?;
                // The host keeps its pointer to the variable, so a reset must not move it.
                if let Some(Image::Loaded { origin, .. }) = self.modules.images.get_mut(&a) {
                    *origin = None;
                }
                let address = self.share_variable(range.start, range.end - range.start)?;
                self.put_u64(b, address)
            }
            "__cudaRegisterFatBinaryEnd" | "__cudaRegisterHostVar" => Ok(()),
            "__cudaUnregisterFatBinary"
            | "cuModuleUnload"
            | "cuLibraryUnload"
            | "cudaLibraryUnload" => {
                self.modules.images.remove(&a);
                Ok(())
            }
            "__cudaGetKernel"
            | "cudaGetKernel"
            | "cudaGetFuncBySymbol"
            | "cuKernelGetFunction"
            | "cuLibraryGetModule" => self.put_u64(a, b),
            "cudaGetSymbolAddress" => self.symbol(b).and_then(|range| self.put_u64(a, range.start)),
            "cudaGetSymbolSize" => self.symbol(b).and_then(|it| self.put_u64(a, it.end - it.start)),

            "cuModuleLoadData"
            | "cuModuleLoadDataEx"
            | "cuModuleLoadFatBinary"
            | "cuLibraryLoadData"
            | "cudaLibraryLoadData" => {
                let bytes = self.read_image(b)?;
                self.load_new(a, bytes)
            }
            "cuModuleLoad" | "cuLibraryLoadFromFile" | "cudaLibraryLoadFromFile" => {
                let path = self.program.read_c_string(b)?;
                let folder = format!("/proc/{}/cwd", call.process);
                let bytes = fs::read(Path::new(&folder).join(OsStr::from_bytes(&path)));
                self.load_new(a, bytes.map_err(|_| Code::FileNotFound)?)
            }
            "cuModuleGetFunction" | "cuLibraryGetKernel" | "cudaLibraryGetKernel" => {
                let (name, handle) = (self.program.read_name(c)?, self.handle());
                self.instance(b)?.0.kernel(&name).ok_or(Code::NotFound)?;
                let entry = Entry { image: b, name: Name::Read(name), most_dynamic_bytes: None };
                self.modules.functions.insert(handle, entry);
                self.put_u64(a, handle)
            }
            "cuModuleGetGlobal" | "cuLibraryGetGlobal" | "cudaLibraryGetGlobal" => {
                let name = self.program.read_name(d)?;
                let range = self.variable(c, &name)?;
                self.offer(a, &range.start.to_ne_bytes())?;
                self.offer(b, &(range.end - range.start).to_ne_bytes())
            }
            "cuModuleGetLoadingMode" => self.put_u32(a, 2),

            "cudaFuncGetAttributes" => {
                self.function(b).and_then(|it| self.put(a, &it.attributes()))
            }
            "cuFuncGetAttribute" | "cuKernelGetAttribute" => {
                self.function(c).and_then(|it| self.put_u32(a, it.attribute(b as u32)))
            }
            "cudaFuncSetAttribute" | "cuFuncSetAttribute" => {
                self.set_attribute(a, b as u32, c as u32)
            }
            "cudaFuncSetCacheConfig" | "cuFuncSetCacheConfig" | "cudaFuncSetSharedMemConfig" => {
                Ok(())
            }
            _ => Err(Stop::Unknown),
        }
    }

    pub(super) fn register_image(&mut self, address: u64) -> u64 {
        let handle = self.handle();
        self.modules.images.insert(handle, Image::Registered(address));
        handle
    }

    /// Gives the runtime's variables their first values again, when they are next used.
    pub(super) fn reset_variables(&mut self) {
        for image in self.modules.images.values_mut() {
            if let Image::Loaded { origin: Some(address), .. } = *image {
                *image = Image::Registered(address);
            }
        }
    }

    pub(super) fn function(&mut self, handle: u64) -> Result<Function> {
        let Some(entry) = self.modules.functions.get(&handle) else {
            let help = "pass a `__global__` function; after `fork`, call `exec` before using CUDA";
            return Err(refusal(format!("the program has no kernel at {handle:#x}"), help));
        };
        let (name, most_dynamic_bytes) = (entry.name.clone(), entry.most_dynamic_bytes);
        let (instance, sm) = self.instance(entry.image)?;
        let name = match name {
            Name::Read(name) => name,
            Name::At(address) => self.program.read_name(address)?,
        };
        let kernel = instance.kernel(&name).ok_or_else(|| {
            let help = "compile it for sm_90 or an older architecture, with PTX";
            refusal(format!("the program's PTX does not have the kernel `{name}`"), help)
        })?;
        let usual = card::SHARED_PER_BLOCK.saturating_sub(kernel.static_shared_bytes() as u32);
        Ok(Function { kernel, sm, most_dynamic_bytes: most_dynamic_bytes.unwrap_or(usual) })
    }

    /// The memory of the variable whose twin on the host is at `address`.
    pub(super) fn symbol(&mut self, address: u64) -> Result<Range<u64>> {
        if let Some((mirror, 0)) = self.memory.mirror(address) {
            return Ok(address..address + mirror.len);
        }
        let (image, name) = self.modules.symbols.get(&address).ok_or(Code::InvalidSymbol)?.clone();
        self.variable(image, &name)
    }

    fn set_attribute(&mut self, handle: u64, attribute: u32, value: u32) -> Result {
        if REQUIRED_CLUSTER.contains(&attribute) {
            let help = "give it with `__cluster_dims__`, or as an attribute of the launch";
            return Err(refusal("a cluster's size cannot be set as a function's attribute", help));
        }
        if attribute == MAX_DYNAMIC_SHARED {
            let fixed = self.function(handle)?.kernel.static_shared_bytes() as u32;
            if value.saturating_add(fixed) > card::MOST_SHARED_PER_BLOCK {
                return Err(Code::InvalidValue.into());
            }
            self.modules
                .functions
                .entry(handle)
                .and_modify(|it| it.most_dynamic_bytes = Some(value));
        }
        Ok(())
    }

    fn variable(&mut self, image: u64, name: &str) -> Result<Range<u64>> {
        Ok(self.instance(image)?.0.variable(name).ok_or(Code::NotFound)?)
    }

    /// The loaded image, and the architecture of its PTX.
    fn instance(&mut self, handle: u64) -> Result<(Instance, u32)> {
        match *self.modules.images.get(&handle).ok_or(Code::InvalidHandle)? {
            Image::Loaded { ref instance, sm, .. } => Ok((instance.clone(), sm)),
            Image::Registered(address) => {
                let bytes = self.read_image(address)?;
                self.load(handle, bytes, Some(address))?;
                self.instance(handle)
            }
        }
    }

    fn load_new(&mut self, out: u64, bytes: Vec<u8>) -> Result {
        let handle = self.handle();
        self.load(handle, bytes, None)?;
        self.put_u64(out, handle)
    }

    fn load(&mut self, handle: u64, bytes: Vec<u8>, origin: Option<u64>) -> Result {
        let module = self.modules.cache.module(bytes)?;
        let instance = self.device.load(&module)?;
        self.modules.images.insert(handle, Image::Loaded { instance, sm: module.sm(), origin });
        Ok(())
    }

    /// CUDA's calls give no image's length, so that is read from the image.
    fn read_image(&mut self, mut address: u64) -> Result<Vec<u8>> {
        if address == 0 {
            return Err(Code::InvalidValue.into());
        }
        if self.program.read(address, 4)? == image::WRAPPER_MAGIC {
            [_, address] = self.program.read_u64s(address)?;
        }
        if self.program.read(address, 4)? != image::FAT_MAGIC {
            return Ok(self.program.read_c_string(address)?);
        }
        let len = image::fat_len(&self.program.read(address, image::FAT_HEADER)?);
        Ok(self.program.read(address, len.map_err(Report::from)?)?)
    }
}
