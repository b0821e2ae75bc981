import { createCanvas, loadImage } from "@napi-rs/canvas";

/** Models scale anything larger down to about this. */
const SIDE_PIXELS = 1568;
const JPEG_QUALITY = 85;

/** The image as a smaller JPEG, in base64. Runs in isolation, because a native decoder reads untrusted bytes. */
export default async function shrink(data: Uint8Array): Promise<string> {
  const image = await loadImage(Buffer.from(data));
  const scale = Math.min(1, SIDE_PIXELS / Math.max(image.width, image.height));
  const canvas = createCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext("2d");
  // A JPEG has no transparency, and dark text on black could not be read.
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return (await canvas.encode("jpeg", JPEG_QUALITY)).toString("base64");
}
