const packed = Uint8Array.from(atob($("recording").textContent), (c) => c.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
drawLegend();
load(await new Response(unpacked).json());
listen();
if (options.live) listenToCoach();
document.body.ariaBusy = false;
