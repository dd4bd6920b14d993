const {
  CompositePayloadConverter,
  JsonPayloadConverter,
  UndefinedPayloadConverter,
} = require('@temporalio/common');

/** JSON under an encoding of its own, which the default converter cannot read. */
class HouseJson extends JsonPayloadConverter {
  encodingType = 'json/house';

  toPayload(value) {
    const payload = super.toPayload(value);
    return (
      payload && {
        ...payload,
        metadata: { encoding: Uint8Array.from(this.encodingType, (letter) => letter.charCodeAt(0)) },
      }
    );
  }
}

exports.payloadConverter = new CompositePayloadConverter(new UndefinedPayloadConverter(), new HouseJson());
