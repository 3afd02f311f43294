//! Making cellsh one's own: the layer, a cell's life, writing and testing cells, and managing them.

mod install;
mod kit;
mod layer;
mod life;
mod model;
mod overreach;
mod setup;
mod short;
